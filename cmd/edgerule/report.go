package main

import (
	"bufio"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/orderlog"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
)

type reportFlags struct{ output, model, timezone string }

func reportCommand() *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report LOG... -o FILE",
		Short: "Turn a controller's log into an HTML page of its earnings or its orders",
		Example: `  edgeruled log --state-dir /var/lib/edgerule > log.jsonl
  edgerule report log.jsonl --model battery.edgerule -o report.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.report,
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "the HTML `file` to write")
	flags.StringVar(&f.model, "model", "", "the controller's model `file`, which adds wear, fees, cycles and baselines")
	flags.StringVar(&f.timezone, "timezone", "", "the IANA `zone` of the days (default: the model's, or else UTC)")
	cli.Require(command, "output")
	return command
}

func (f *reportFlags) report(c *cobra.Command, paths []string) error {
	if err := checkOutput(f.output, append([]string{f.model}, paths...)); err != nil {
		return err
	}
	zone, err := time.LoadLocation(f.timezone)
	if err != nil {
		return cli.WrongCall("--timezone %q is not an IANA zone, such as Europe/Berlin", f.timezone)
	}
	var m *model.Model
	if f.model != "" {
		m, err = model.Load(f.model)
		if err != nil {
			return err
		}
		if f.timezone == "" {
			zone = m.Parts().Problem.Shared().Zone()
		}
	}
	var log controllerLog
	for _, path := range paths {
		if err := log.read(c, path); err != nil {
			return err
		}
	}
	if !log.orders.Empty() {
		return f.reportOrders(&log.orders, m, zone)
	}
	statement, err := log.battery.Statement(m, zone)
	if err != nil {
		return err
	}
	for _, warning := range statement.Warnings {
		cli.Warner(c)("%s", warning)
	}
	return atomicfile.WriteFrom(f.output, statement.Write)
}

func (f *reportFlags) reportOrders(log *orderlog.Log, m *model.Model, zone *time.Location) error {
	settings := inventory.DefaultSpec().Inventory
	if m != nil {
		shop, ok := m.Parts().Problem.(*inventory.Problem)
		if !ok {
			return fmt.Errorf("%s is a %s model, and report reads the logs of batteries and of shops", f.model, m.Parts().Problem.Shared().Kind)
		}
		settings = shop.Inventory
	}
	page, err := log.Page(settings, zone)
	if err != nil {
		return err
	}
	return atomicfile.WriteFrom(f.output, page.Write)
}

// controllerLog is a battery's log or a shop's.
type controllerLog struct {
	battery earnings.Log
	orders  orderlog.Log
}

func (l *controllerLog) read(c *cobra.Command, path string) error {
	name, source := "standard input", c.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		name, source = path, file
	}
	lines := bufio.NewReader(source)
	start, _ := lines.Peek(lines.Size()) // a short log or a failure shows when it is read
	if orderlog.IsOrder(start) || !l.orders.Empty() {
		return l.orders.Read(name, lines)
	}
	return l.battery.Read(name, lines)
}
