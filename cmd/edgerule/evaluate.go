package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/retrain"
)

type evaluateFlags struct {
	data                        []string
	from, to, decisions, report string
	retrainEvery                days
	json                        bool
}

func evaluateCommand() *cobra.Command {
	var f evaluateFlags
	command := &cobra.Command{
		Use:   "evaluate MODEL --data FILE",
		Short: "Score a model on rows that it has not learnt from, beside baselines",
		Long: `Score a model on the rows after its training data, beside baselines.
If it has learnt from all the rows, a stand-in is trained without the last fifth, and scored on that.`,
		Example: `  edgerule evaluate battery.edgerule --data market.csv --report report.html
  edgerule evaluate battery.edgerule --data market.csv --from 2025-06-01 --to 2025-07-01 --json
  edgerule evaluate battery.edgerule --data market.csv --retrain-every 30d`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			for _, output := range []string{f.decisions, f.report} {
				if err := checkOutput(output, append(args, f.data...)); output != "" && err != nil {
					return err
				}
			}
			return withJob(c, args[0], f.data, func(m *model.Model, job train.Job) error {
				return f.evaluate(c, m, job)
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
	flags.Var(&f.retrainEvery, "retrain-every", "retrain this often, such as 30d or 2w, and compare with the model left alone")
	cli.Require(command, "data")
	return command
}

func (f evaluateFlags) evaluate(c *cobra.Command, m *model.Model, job train.Job) error {
	from, fromErr := dateFlag("from", f.from, m)
	to, toErr := dateFlag("to", f.to, m)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if !to.IsZero() && !to.After(from) {
		return cli.WrongCall("--to %s is not after --from %s", f.to, f.from)
	}
	trained := m.Parts().Provenance
	if !from.IsZero() && from.Before(trained.To) && (to.IsZero() || to.After(trained.From)) {
		job.Warn("the range overlaps the training data, which ends at %s, so the score flatters the rule; for a fair one, leave out --from or train with data.test_from",
			trained.To.In(from.Location()).Format("2006-01-02 15:04"))
	}
	evaluation, err := f.score(c, m, job, train.Span{From: from, To: to})
	if err == nil && f.decisions != "" {
		err = atomicfile.WriteFrom(f.decisions, evaluation.Decisions.WriteCSV)
	}
	if err == nil && f.report != "" {
		err = atomicfile.WriteFrom(f.report, evaluation.WriteReport)
	}
	if err != nil {
		return err
	}
	if f.json {
		return cli.WriteJSON(c.OutOrStdout(), evaluation)
	}
	return evaluation.WriteTable(c.OutOrStdout())
}

func (f evaluateFlags) score(c *cobra.Command, m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	bar := newProgress(c.ErrOrStderr())
	defer bar.finish()
	score := train.KindOf(job.Problem).Evaluate
	if f.retrainEvery > 0 {
		score = func(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
			return retrain.Backtest(c.Context(), m, job, span, int(f.retrainEvery), bar.advance)
		}
	}
	if !span.From.IsZero() {
		return score(m, job, span)
	}
	return train.ScoreHeldOut(c.Context(), m, job, span.To, score, train.Options{Progress: bar.advance})
}

// days is a flag that holds whole days, written as 30d or 2w.
type days int

func (d *days) String() string { return strconv.Itoa(int(*d)) }
func (*days) Type() string     { return "days" }

func (d *days) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	for unit, length := range map[string]int{"d": 1, "w": 7} {
		if count, err := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 16); err == nil && count > 0 && strings.HasSuffix(text, unit) {
			*d = days(int(count) * length)
			return nil
		}
	}
	return errors.New("give whole days or weeks, such as 30d or 2w")
}
