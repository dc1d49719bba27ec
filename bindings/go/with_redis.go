//go:build sleet_redis

package sleet

import (
	_ "sleet/internal/core/modules/common"
	_ "sleet/internal/core/modules/redis"
)
