module user

go 1.19

require (
	github.com/bwmarrin/snowflake v0.3.0
	sleet v0.0.0
)

replace sleet => ../../../bindings/go
