//go:build sleet_etcd

package sleet

import (
	_ "sleet/internal/core/modules/common"
	_ "sleet/internal/core/modules/etcd"
	_ "sleet/internal/core/modules/http"
)
