package web

import (
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
)

func TestALabelStaysOneQuotedText(t *testing.T) {
	var metrics strings.Builder
	status := protocol.Status{Alarms: map[string]string{"a \"b\"\n\\": "text"}}
	writeMetrics(&metrics, Health{Status: status}, time.Now())
	if !strings.Contains(metrics.String(), `{alarm="a \"b\"\n\\"} 1`) {
		t.Errorf("the metrics are:\n%s", &metrics)
	}
}
