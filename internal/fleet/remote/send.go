package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// margin covers a plan that was made on the day before.
	margin = 2 * 24 * time.Hour
	// A message holds up to pointsPerMessage, which is about a quarter of the largest payload.
	pointsPerMessage = 3000
	// No more than this is sent before the controller has confirmed it, so that none is dropped.
	batchMessages = 200
	batchBytes    = message.MaxPayload
	replyTimeout  = 5 * time.Second
)

// Part is the points of one series that are to be sent.
type Part struct {
	Name   string
	Points []series.Point
}

// Select returns the part of history that the model's coming decisions read. For a series that ends before now, it is the last days.
func Select(m *model.Model, history *series.History, now time.Time) ([]Part, error) {
	m, _ = m.WithItemsOf(history.Names()) // the controller could not take the others either
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	var parts []Part
	for _, source := range m.Parts().Problem.Sources() {
		held := series.New(inWeeks(history.Series(source.Name).Points()))
		points := held.Between(math.MinInt64, now.Add(protocol.MaxAhead-time.Hour).Unix())
		if len(points) == 0 {
			continue
		}
		end := points[len(points)-1].End
		start := min(now.Unix(), end) - int64((rule.Lookback()+margin)/time.Second)
		parts = append(parts, Part{source.Name, held.Between(start, end)})
	}
	return parts, nil
}

// inWeeks cuts the points that are too long for a controller, such as a month's sales, into pieces of the same value.
func inWeeks(points []series.Point) (pieces []series.Point) {
	const day = 24 * 3600
	for _, p := range points {
		for ; p.End-p.Start > 8*day; p.Start += 7 * day {
			pieces = append(pieces, series.Point{Start: p.Start, End: p.Start + 7*day, Value: p.Value})
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// Messages returns the parts as lists on their topics.
func Messages(parts ...Part) []message.Message {
	var messages []message.Message
	for _, part := range parts {
		for points := range slices.Chunk(part.Points, pointsPerMessage) {
			values := make([]message.Value, len(points))
			for i, p := range points {
				values[i] = message.Value{Start: time.Unix(p.Start, 0).UTC(), End: time.Unix(p.End, 0).UTC()}
				if math.Abs(p.Value) <= math.MaxFloat64 {
					values[i].Value = &points[i].Value
				}
			}
			payload, _ := json.Marshal(values) // the values are finite
			messages = append(messages, message.Message{Topic: message.Input + part.Name, Payload: payload})
		}
	}
	return messages
}

// Send publishes parts that were read for m, and returns the controller's receipt for them all.
// It sends nothing unless a controller answers that reads them in the same units.
func Send(ctx context.Context, client *mqtt.Client, m *model.Model, parts []Part) (message.Receipt, error) {
	// The first receipt's refusals and drops concern earlier messages, so they are not counted.
	first, err := client.Await(ctx, replyTimeout)
	if errors.Is(err, mqtt.ErrNoController) {
		return message.Receipt{}, fmt.Errorf("no controller took the values: %w; check --id, and that edgeruled runs on this broker", err)
	}
	if err != nil {
		return message.Receipt{}, err
	}
	if err := checkUnits(first, m, parts); err != nil {
		return message.Receipt{}, fmt.Errorf("nothing was sent: %w", err)
	}
	var total message.Receipt
	var count, size int
	messages := Messages(parts...)
	for i, list := range messages {
		if err := client.Publish(ctx, list); err != nil {
			return total, err
		}
		count++
		size += len(list.Payload)
		if count < batchMessages && size < batchBytes && i < len(messages)-1 {
			continue
		}
		receipt, err := client.Sync(ctx, 12*replyTimeout)
		if err != nil {
			return total, err
		}
		receipt.Dropped += total.Dropped
		receipt.Refused = append(total.Refused, receipt.Refused...)
		total = receipt
		count = 0
		size = 0
	}
	return total, nil
}

func checkUnits(running message.Receipt, m *model.Model, parts []Part) error {
	if running.Model == m.ID() {
		return nil
	}
	for _, part := range parts {
		ours := problem.UnitOf(m.Parts().Problem, part.Name)
		theirs := running.Units[part.Name]
		if ours != "" && running.Units == nil {
			return fmt.Errorf("the controller runs another model, %s, and is too old to state its units: give send that model, or upgrade edgeruled", running.Model)
		}
		if ours != "" && theirs != "" && !strings.EqualFold(strings.ReplaceAll(ours, " ", ""), strings.ReplaceAll(theirs, " ", "")) {
			return fmt.Errorf("this model has %s in %s, and the controller's model %s reads it in %s: give send the model that runs", part.Name, ours, running.Model, theirs)
		}
	}
	return nil
}
