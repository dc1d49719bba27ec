//go:build sleet_postgresql

package sleet

import (
	_ "sleet/internal/core/modules/common"
	_ "sleet/internal/core/modules/postgresql"
)
