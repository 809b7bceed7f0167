package asset

import (
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestAPowerInWattsIsRefused(t *testing.T) {
	for key, err := range map[string]error{
		"car.max_kw":     (&Car{MaxKW: 7400}).validate("car", &spec.Common{}),
		"tank.heater_kw": (&Tank{Litres: 300, MinC: 45, MaxC: 60, HeaterKW: 3000}).validate("tank", &spec.Common{}),
	} {
		if err == nil || !strings.Contains(err.Error(), key+" is in kW") {
			t.Errorf("%s gives %v", key, err)
		}
	}
}
