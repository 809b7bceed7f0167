package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

func decideCommand() *cobra.Command {
	var data, context []string
	var day string
	command := &cobra.Command{
		Use:   "decide MODEL --data FILE",
		Short: "Write a model's decisions as CSV, without a broker",
		Long: `Write a model's decisions as CSV, naming the limits that bind.
A battery's model writes a day's schedule, bids and offers of reserve, as its
controller would publish them. An inventory model takes the sales so far and
tomorrow's context, and writes the order list. Other models answer each row of
the file.`,
		Example: `  edgerule decide battery.edgerule --data prices.csv --for 2026-06-11 --context soc_percent=35
  edgerule decide restaurant.edgerule --data sales.csv > orders.csv
  edgerule decide restaurant.edgerule --data sales.csv --for 2025-11-08 --context rain=4.5`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if len(data) == 0 && len(context) == 0 {
				return cli.WrongCall("give the context with --data FILE or --context name=value")
			}
			question := train.Question{Context: map[string]any{}}
			for _, assignment := range context {
				name, value, found := strings.Cut(assignment, "=")
				if !found {
					return cli.WrongCall("--context %s: want name=value, such as rain=4.5", assignment)
				}
				question.Context[strings.TrimSpace(name)] = value
			}
			return withJob(c, args[0], data, func(m *model.Model, job train.Job) (err error) {
				adviser, ok := train.KindOf(job.Problem).(train.Adviser)
				if !ok {
					return fmt.Errorf("%s is a %s model, which cannot decide from files", args[0], job.Problem.Shared().Kind)
				}
				question.For, err = dateFlag("for", day, m)
				if err != nil {
					return err
				}
				return adviser.Decide(c.OutOrStdout(), m, job, question)
			})
		},
	}
	dataFlag(command, &data)
	command.Flags().StringVar(&day, "for", "", "the `date` to decide for (default: a battery's last day that the data allow, or the day after the last sales)")
	command.Flags().StringArrayVar(&context, "context", nil, "a `name=value` of the context, in place of the file's; can be repeated")
	return command
}
