package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/brokerflag"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

func sendCommand() *cobra.Command {
	var (
		data   []string
		broker mqtt.Broker
		id     string
	)
	command := &cobra.Command{
		Use:     "send MODEL --data FILE --broker URL --id ID",
		Short:   "Give a controller its history, or new values",
		Long:    "Send a controller the part of the files that its model reads, and wait until it has stored it.",
		Example: "  edgerule send battery.edgerule --data market.csv --broker mqtt://localhost --id site1",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return withJob(c, args[0], data, func(m *model.Model, job train.Job) error {
				parts, err := partsToSend(m, job)
				if err != nil {
					return err
				}
				client, err := mqtt.Connect(c.Context(), broker, id, nil, nil)
				if err != nil {
					return err
				}
				defer client.Close()
				receipt, err := remote.Send(c.Context(), client, m, parts)
				if err != nil {
					return err
				}
				describeParts(c.OutOrStdout(), parts, job.Problem.Shared().Zone())
				return checkReceipt(receipt, m, job.Warn)
			})
		},
	}
	dataFlag(command, &data)
	brokerflag.AddID(command.Flags(), &id)
	brokerflag.Add(command.Flags(), &broker)
	cli.Require(command, "data", "broker", "id")
	return command
}

func partsToSend(m *model.Model, job train.Job) ([]remote.Part, error) {
	if len(job.Problem.Sources()) == 0 {
		return nil, errors.New("this model reads no series: each request brings all that it needs")
	}
	history, err := train.KindOf(job.Problem).History(job)
	if err != nil {
		return nil, err
	}
	_, refusal := m.WithItemsOf(history.Names())
	if refusal != nil {
		job.Warn("%v", refusal)
	}
	now := time.Now()
	parts, err := remote.Select(m, history, now)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, errors.New("the files hold no values up to the coming two weeks")
	}
	var end int64
	for _, part := range parts {
		end = max(end, part.Points[len(part.Points)-1].End)
	}
	last := time.Unix(end, 0).In(job.Problem.Shared().Zone())
	if now.Sub(last) > 48*time.Hour {
		job.Warn("the files end on %s, and a controller decides from the days before now", last.Format(time.DateOnly))
	}
	unsent := unsentSeries(job.Problem.Sources(), parts)
	if len(unsent) > 0 {
		job.Warn("not sent, for lack of values in the files: %s", strings.Join(unsent, ", "))
	}
	return parts, nil
}

func unsentSeries(sources []series.Source, parts []remote.Part) (names []string) {
	sent := map[string]bool{}
	for _, part := range parts {
		sent[part.Name] = true
	}
	for _, source := range sources {
		// A controller works out by itself what is drawn from a tank.
		derived := source.Optional && source.Known == series.Afterwards
		if !sent[source.Name] && !source.Sparse && !derived {
			names = append(names, source.Name)
		}
	}
	return names
}

func describeParts(w io.Writer, parts []remote.Part, zone *time.Location) {
	const shown = 10
	for _, part := range parts[:min(len(parts), shown)] {
		from := time.Unix(part.Points[0].Start, 0)
		to := time.Unix(part.Points[len(part.Points)-1].End, 0)
		fmt.Fprintf(w, "sent %s: %d values from %s up to %s\n", part.Name, len(part.Points), from.In(zone).Format(time.RFC3339), to.In(zone).Format(time.RFC3339))
	}
	if len(parts) > shown {
		fmt.Fprintf(w, "and %d more series\n", len(parts)-shown)
	}
}

func checkReceipt(receipt message.Receipt, m *model.Model, warn func(string, ...any)) error {
	if receipt.Model != m.ID() {
		warn("the controller runs model %s, not %s", receipt.Model, m.ID())
	}
	if len(receipt.Lacks) > 0 {
		warn("the controller still lacks %s", strings.Join(receipt.Lacks, ", "))
	}
	switch {
	case len(receipt.Refused) > 0:
		return fmt.Errorf("the controller refused some input:\n  %s", strings.Join(receipt.Refused, "\n  "))
	case receipt.Dropped > 0:
		return fmt.Errorf("the controller was flooded, and dropped %d messages meanwhile: send again", receipt.Dropped)
	case !receipt.Stored:
		return errors.New("the controller uses the values, but cannot write its log: a restart would lose them")
	}
	return nil
}
