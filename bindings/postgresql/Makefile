# Builds with PGXS, against the libsleet that pkg-config finds: make && make install

MODULE_big = sleet
OBJS = decoding.o layouts.o member.o minting.o promotion.o settings.o worker.o
EXTENSION = sleet
DATA = sleet--1.0.sql sleet--1.0--1.1.sql
PGFILEDESC = "sleet - Snowflake IDs"

PG_CONFIG ?= pg_config
PKG_CONFIG ?= pkg-config

ifneq ($(MAKECMDGOALS),clean)
ifneq ($(shell $(PKG_CONFIG) --exists sleet && echo found),found)
$(error pkg-config cannot find libsleet. Install both; for a prefix of your own, set PKG_CONFIG_PATH to the directory that holds sleet.pc)
endif
PG_CPPFLAGS := $(shell $(PKG_CONFIG) --cflags sleet)
SHLIB_LINK := $(shell $(PKG_CONFIG) --libs sleet) \
	$(shell $(PKG_CONFIG) --libs-only-L sleet | sed 's/^-L/-Wl,-rpath,/')
endif
PG_CFLAGS = -Wno-declaration-after-statement

# The JIT has nothing to inline here, and bitcode would need the server's own clang.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): extension.h
