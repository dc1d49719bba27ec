module sleet

go 1.19
