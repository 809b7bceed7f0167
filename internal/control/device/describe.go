package device

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Describe checks the file against its model, and writes what the device would do.
func (d *Device) Describe(w io.Writer) error {
	c, m := d.config, d.Daemon.Controller.Model
	if err := d.fit(m); err != nil {
		return c.locate(err)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "The configuration is valid.")
	fmt.Fprintf(table, "model\t%s, of the kind %s\n", m.ID(), m.Parts().Problem.Shared().Kind)
	fmt.Fprintf(table, "broker\t%s, topics under %s\n", d.Daemon.Broker, d.mapping.plain.Topic(""))
	limits := c.Site.describe()
	if limits != "" {
		fmt.Fprintf(table, "site\t%s\n", limits)
	}
	if c.Shadow {
		fmt.Fprintln(table, "shadow\tno setpoint is published")
	}
	for _, out := range d.mapping.outputs {
		fmt.Fprintf(table, "output\t%s to %s\n", out.Name, out.Topic)
	}
	if len(d.keys) == 0 {
		fmt.Fprintln(table, "updates\tnone are accepted: there is no trusted_keys_file")
	} else {
		fmt.Fprintf(table, "updates\tsigned by %s\n", strings.Join(d.keys.Fingerprints(), " or "))
	}
	if c.Monitor.Port != 0 {
		fmt.Fprintf(table, "monitor\t/metrics and /healthz on %s\n", c.Monitor.hostPort())
	}
	return table.Flush()
}

func (s Site) describe() string {
	var limits []string
	if s.ChargeKW != nil {
		limits = append(limits, fmt.Sprintf("charges at up to %v kW", *s.ChargeKW))
	}
	if s.DischargeKW != nil {
		limits = append(limits, fmt.Sprintf("discharges at up to %v kW", *s.DischargeKW))
	}
	if s.SocMinPercent > 0 || s.SocMaxPercent < 100 {
		limits = append(limits, fmt.Sprintf("stays within %v to %v %%", s.SocMinPercent, s.SocMaxPercent))
	}
	if s.ImportLimitKW != nil {
		limits = append(limits, fmt.Sprintf("imports up to %v kW", *s.ImportLimitKW))
	}
	if s.ExportLimitKW != nil {
		limits = append(limits, fmt.Sprintf("exports up to %v kW", *s.ExportLimitKW))
	}
	if s.Limits().NoChargeFromGrid {
		limits = append(limits, "does not charge from the grid")
	}
	if s.Limits().NoExportFromBattery {
		limits = append(limits, "does not export from the battery")
	}
	return strings.Join(limits, ", ")
}
