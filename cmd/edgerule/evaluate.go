package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/atomicfile"
	"github.com/edgerule/edgerule/internal/cli"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/kinds"
	"github.com/edgerule/edgerule/model"
)

type evaluateFlags struct {
	data                        []string
	from, to, decisions, report string
	json                        bool
}

func evaluateCommand() *cobra.Command {
	var f evaluateFlags
	command := &cobra.Command{
		Use:   "evaluate MODEL --data FILE",
		Short: "Score a model on the rows after its training data, beside baselines",
		Example: `  edgerule evaluate battery.edgerule --data market.csv --report report.html
  edgerule evaluate battery.edgerule --data market.csv --from 2025-06-01 --to 2025-07-01 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			for _, output := range []string{f.decisions, f.report} {
				if err := checkOutput(output, append(args, f.data...)); output != "" && err != nil {
					return err
				}
			}
			return withJob(c, args[0], f.data, func(m *model.Model, job workstation.Job) error {
				return f.evaluate(c.OutOrStdout(), m, job)
			})
		},
	}
	flags := command.Flags()
	dataFlag(command, &f.data)
	flags.StringVar(&f.from, "from", "", "the first `date` to score (default: the end of the training data)")
	flags.StringVar(&f.to, "to", "", "the `date` at which scoring stops, itself left out")
	flags.BoolVar(&f.json, "json", false, "print JSON instead of a table")
	flags.StringVar(&f.decisions, "decisions", "", "write each decision to this CSV `file`")
	flags.StringVar(&f.report, "report", "", "write a self-contained HTML page to this `file`")
	cli.Require(command, "data")
	return command
}

func (f evaluateFlags) evaluate(out io.Writer, m *model.Model, job workstation.Job) error {
	from, fromErr := dateFlag("from", f.from, m)
	to, toErr := dateFlag("to", f.to, m)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if !to.IsZero() && !to.After(from) {
		return cli.WrongCall("--to %s is not after --from %s", f.to, f.from)
	}
	if trained := m.Parts().Provenance; !from.IsZero() && from.Before(trained.To) && (to.IsZero() || to.After(trained.From)) {
		job.Warn("the range overlaps the training data, which ends at %s, so the score flatters the rule",
			trained.To.In(from.Location()).Format("2006-01-02 15:04"))
	}
	evaluation, err := kinds.Of(job.Problem).Evaluate(m, job, workstation.Span{From: from, To: to})
	if err == nil && f.decisions != "" {
		err = atomicfile.WriteFrom(f.decisions, evaluation.WriteDecisions)
	}
	if err == nil && f.report != "" {
		err = atomicfile.WriteFrom(f.report, evaluation.WriteReport)
	}
	if err != nil {
		return err
	}
	if f.json {
		return cli.WriteJSON(out, evaluation.Summary())
	}
	return evaluation.WriteTable(out)
}
