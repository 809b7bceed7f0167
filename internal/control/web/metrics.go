package web

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/support/cli"
)

// page writes Prometheus' text format. Its client library would cost a controller megabytes for these few lines.
type page struct{ io.Writer }

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func (p page) describe(name, help string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(p, "# HELP edgerule_%s %s\n# TYPE edgerule_%[1]s %[3]s\n", name, help, kind)
}

func (p page) value(name, help string, value any) {
	p.describe(name, help)
	fmt.Fprintf(p, "edgerule_%s %v\n", name, value)
}

func (p page) optional(name, help string, value *float64) {
	if value != nil {
		p.value(name, help, *value)
	}
}

// present writes a 1 for each of a label's values.
func (p page) present(name, help, labelName string, values ...string) {
	p.describe(name, help)
	for _, value := range values {
		fmt.Fprintf(p, "edgerule_%s{%s} 1\n", name, label(labelName, value))
	}
}

func (p page) connections(all []link.Connection) {
	p.describe("connection_online", "1 while the broker, a device or a source answers.")
	for _, connection := range all {
		fmt.Fprintf(p, "edgerule_connection_online{%s} %d\n", label("name", connection.Name), oneIf(connection.Online))
	}
	p.describe("flash_writes_total", "Writes that may have worn a device's flash memory, across restarts.")
	for _, connection := range all {
		if connection.FlashWrites > 0 {
			fmt.Fprintf(p, "edgerule_flash_writes_total{%s} %d\n", label("name", connection.Name), connection.FlashWrites)
		}
	}
	for _, connection := range all {
		if connection.Name == mqtt.ConnectionName {
			p.value("broker_connected", "1 while there is a connection to the broker.", oneIf(connection.Online))
		}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func writeMetrics(w io.Writer, health Health, started time.Time) {
	status := health.Status
	p := page{w}
	p.describe("info", "The program's version and the model in use.")
	fmt.Fprintf(p, "edgerule_info{%s,%s,%s} 1\n", label("kind", status.Kind), label("model", status.Model), label("version", cli.Version()))
	p.value("start_time_seconds", "When the daemon started, in Unix time.", started.Unix())
	p.connections(status.Connections)
	p.value("logging", "1 while the log can be written.", oneIf(status.Logging))
	p.value("shadow", "1 in shadow mode.", oneIf(status.Shadow))
	p.value("alarms", "The number of alarms that are raised.", len(status.Alarms))
	p.present("alarm", "1 for each alarm that is raised.", "alarm", slices.Sorted(maps.Keys(status.Alarms))...)
	p.present("lacks", "1 for each input that the decision in force had to do without.", "input", slices.Compact(slices.Sorted(slices.Values(status.Lacks)))...)

	counts := status.Counts
	p.value("messages_received_total", "Messages read.", counts.Received)
	p.value("messages_refused_total", "Messages read and refused, wholly or in part.", counts.Refused)
	p.value("messages_dropped_total", "Messages that came too fast to be read.", counts.Dropped)
	p.value("decisions_total", "Decisions made.", counts.Decisions)
	p.value("fallbacks_total", "Decisions that were a fallback.", counts.Fallbacks)
	p.value("unlogged_decisions_total", "Decisions that could not be logged.", counts.Unlogged)

	setpoint := status.Setpoint
	if setpoint != nil {
		p.value("setpoint_watts", "The battery's setpoint; positive discharges.", setpoint.PowerW)
		p.present("setpoint_source", "1 for where the setpoint comes from.", "source", setpoint.Source)
	}
	inputs := status.Inputs
	if inputs != nil {
		p.optional("soc_percent", "The state of charge, while it is known.", inputs.SocPercent)
	}
}
