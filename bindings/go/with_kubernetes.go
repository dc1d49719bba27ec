//go:build sleet_kubernetes

package sleet

import (
	_ "sleet/internal/core/modules/common"
	_ "sleet/internal/core/modules/http"
	_ "sleet/internal/core/modules/kubernetes"
)
