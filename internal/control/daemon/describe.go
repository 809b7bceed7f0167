package daemon

import (
	"fmt"
	"io"
	"path"
	"strings"
	"text/tabwriter"

	"github.com/edgerule/edgerule/internal/link/mqtt"
)

// Describe checks the mapping against the model, and writes a summary of the configuration.
func (d *Daemon) Describe(w io.Writer) error {
	if err := d.fitMapping(d.Model); err != nil {
		return err
	}
	c := d.Config
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "The configuration is valid.")
	fmt.Fprintf(table, "model\t%s, of the kind %s\n", d.Model.ID(), d.Model.Parts().Problem.Shared().Kind)
	if c.Broker.URL != "" {
		fmt.Fprintf(table, "broker\t%s, topics under %s\n", mqtt.Broker(c.Broker), d.Mapping.Prefix())
	}
	if err := d.describeSources(table); err != nil {
		return err
	}
	d.devices.Describe(table, c.StateDir)
	limits := c.Site.describe()
	if limits != "" {
		fmt.Fprintf(table, "site\t%s\n", limits)
	}
	if c.Shadow {
		fmt.Fprintln(table, "shadow\tno setpoint is published")
	}
	for _, out := range d.Mapping.Outputs() {
		fmt.Fprintf(table, "output\t%s to %s\n", path.Join(out.Name, out.Asset), out.Topic)
	}
	if len(d.keys) == 0 {
		fmt.Fprintln(table, "updates\tnone are accepted: there is no trusted_keys_file")
	} else {
		fmt.Fprintf(table, "updates\tsigned by %s\n", strings.Join(d.keys.Fingerprints(), " or "))
	}
	if d.page != nil {
		fmt.Fprintf(table, "page\t%s\n", d.page)
	}
	if c.Monitor.Port != 0 {
		fmt.Fprintf(table, "monitor\t/metrics and /healthz on %s\n", c.Monitor.hostPort())
	}
	return table.Flush()
}
