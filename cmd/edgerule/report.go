package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
)

type reportFlags struct{ output, model, timezone string }

func reportCommand() *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report LOG... -o FILE",
		Short: "Turn a battery controller's log into an HTML page of its earnings",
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
	var log earnings.Log
	for _, path := range paths {
		if err := readLog(c, &log, path); err != nil {
			return err
		}
	}
	statement, err := log.Statement(m, zone)
	if err != nil {
		return err
	}
	for _, warning := range statement.Warnings {
		cli.Warner(c)("%s", warning)
	}
	return atomicfile.WriteFrom(f.output, statement.Write)
}

func readLog(c *cobra.Command, log *earnings.Log, path string) error {
	if path == "-" {
		return log.Read("standard input", c.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return log.Read(path, file)
}
