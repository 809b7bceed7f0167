// Package feed gives a controller the history that its model reads.
package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/controller"
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/transport"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// margin covers a plan that was made on the day before.
	margin = 2 * 24 * time.Hour
	// A message holds up to pointsEach, which is about a quarter of the largest payload.
	pointsEach = 3000
	// No more than this is sent before the controller has confirmed it, so that none is dropped.
	batchMessages = 200
	batchBytes    = message.MaxPayload
	patience      = 5 * time.Second
)

// Part is what is sent of one series.
type Part struct {
	Name   string
	Points []series.Point
}

// Select returns what the model's decisions from now on read of history. Of a series that ends before now, that is its last days.
func Select(m *model.Model, history *series.History, now time.Time) ([]Part, error) {
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	var parts []Part
	for _, source := range m.Parts().Problem.Sources() {
		held := history.Series(source.Name)
		points := held.Between(math.MinInt64, now.Add(controller.MaxAhead-time.Hour).Unix())
		if len(points) == 0 {
			continue
		}
		end := points[len(points)-1].End
		parts = append(parts, Part{source.Name, held.Between(min(now.Unix(), end)-int64((rule.Lookback()+margin)/time.Second), end)})
	}
	return parts, nil
}

// Messages returns the parts as lists on their topics.
func Messages(parts ...Part) []message.Message {
	var messages []message.Message
	for _, part := range parts {
		for points := range slices.Chunk(part.Points, pointsEach) {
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

// Send publishes the parts, and returns the controller's receipt for them all.
func Send(ctx context.Context, client *transport.Client, parts []Part) (message.Receipt, error) {
	// The first receipt is about what came before. Without one, the values still go to whoever else listens.
	_, absent := client.Await(ctx, patience)
	if absent != nil && !errors.Is(absent, transport.ErrNoController) {
		return message.Receipt{}, absent
	}
	var total message.Receipt
	messages, count, size := Messages(parts...), 0, 0
	for i, m := range messages {
		if err := client.Publish(ctx, m); err != nil {
			return total, err
		}
		if count, size = count+1, size+len(m.Payload); absent != nil || count < batchMessages && size < batchBytes && i < len(messages)-1 {
			continue
		}
		receipt, err := client.Sync(ctx, 12*patience)
		if err != nil {
			return total, err
		}
		receipt.Dropped, receipt.Refused = total.Dropped+receipt.Dropped, append(total.Refused, receipt.Refused...)
		total, count, size = receipt, 0, 0
	}
	if absent != nil {
		return total, fmt.Errorf("no controller took the values: %w; check --id, and that edgeruled runs on this broker", absent)
	}
	return total, nil
}
