package main

import (
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	coremodel "github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/trainer"
)

type evaluateFlags struct {
	data              []string
	span              spanFlags
	decisions, report string
	retrainEvery      days
	deadBandW         float64
	minChangeSeconds  int
	json              bool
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
		RunE: func(c *cobra.Command, args []string) error { return f.evaluate(c, args[0]) },
	}
	flags := command.Flags()
	dataFlag(command, &f.data)
	f.span.add(command)
	flags.BoolVar(&f.json, "json", false, "print JSON instead of a table")
	flags.StringVar(&f.decisions, "decisions", "", "write each decision to this CSV `file`")
	flags.StringVar(&f.report, "report", "", "write a self-contained HTML page to this `file`")
	flags.Var(&f.retrainEvery, "retrain-every", "retrain this often, such as 30d or 2w, and compare with the model left alone")
	flags.Float64Var(&f.deadBandW, "dead-band-w", 0, "battery: the controller's dead band, in `watts`")
	flags.IntVar(&f.minChangeSeconds, "min-change-seconds", 0, "battery: the controller's least time between planned changes, in `seconds`")
	cli.Require(command, "data")
	return command
}

func (f evaluateFlags) evaluate(c *cobra.Command, modelPath string) error {
	if f.report != "" && f.report == f.decisions {
		return cli.WrongCall("--decisions and --report name the same file, %s", f.report)
	}
	for _, output := range []string{f.decisions, f.report} {
		if output == "" {
			continue
		}
		if err := checkOutput(output, append([]string{modelPath}, f.data...)); err != nil {
			return err
		}
	}
	m, err := model.Load(modelPath)
	if err != nil {
		return err
	}
	options, err := f.options(m)
	if err != nil {
		return err
	}
	bar := newProgress(c.ErrOrStderr())
	options.Log = bar
	options.Progress = bar.advance
	result, err := trainer.Evaluate(c.Context(), m, f.data, options)
	bar.finish()
	if err != nil {
		return err
	}
	return f.write(c.OutOrStdout(), result)
}

func (f evaluateFlags) options(m *model.Model) (trainer.EvaluateOptions, error) {
	options := trainer.EvaluateOptions{
		RetrainEveryDays:  int(f.retrainEvery),
		DeadBandW:         f.deadBandW,
		MinChangeInterval: time.Duration(f.minChangeSeconds) * time.Second,
	}
	if !(f.deadBandW >= 0) || math.IsInf(f.deadBandW, 1) {
		return options, cli.WrongCall("--dead-band-w must be a power of 0 W or more, not %v", f.deadBandW)
	}
	if f.minChangeSeconds < 0 || f.minChangeSeconds > 3600 {
		return options, cli.WrongCall("--min-change-seconds must be from 0 to 3600, not %d", f.minChangeSeconds)
	}
	span, err := f.span.in((*coremodel.Model)(m).Parts().Problem.Shared().Zone())
	options.From = span.From
	options.To = span.To
	return options, err
}

func (f evaluateFlags) write(out io.Writer, result *trainer.Result) error {
	if f.decisions != "" {
		if err := atomicfile.WriteFrom(f.decisions, result.WriteDecisions); err != nil {
			return err
		}
	}
	if f.report != "" {
		if err := atomicfile.WriteFrom(f.report, result.WriteReport); err != nil {
			return err
		}
	}
	if f.json {
		return cli.WriteJSON(out, result)
	}
	return result.WriteTable(out)
}

// days is a flag that holds whole days, written as 30d or 2w.
type days int

func (d *days) String() string { return strconv.Itoa(int(*d)) }
func (*days) Type() string     { return "days" }

func (d *days) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	for unit, length := range map[string]int{"d": 1, "w": 7} {
		number, hasUnit := strings.CutSuffix(text, unit)
		count, err := strconv.ParseUint(number, 10, 16)
		if hasUnit && err == nil && count > 0 {
			*d = days(int(count) * length)
			return nil
		}
	}
	return errors.New("give whole days or weeks, such as 30d or 2w")
}
