// Package remote manages controllers from a workstation: it sends them history and signed models.
package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// partBytes holds a whole header, passes every broker, and keeps a slow line free for the controller's input.
	partBytes = signed.MaxHeaderBytes
	// A part is sent again after resendAfter. The push ends when it has not advanced for patience, or for trialPatience once the file is whole.
	resendAfter   = 5 * time.Second
	patience      = 20 * time.Second
	trialPatience = 2 * time.Minute
)

// Push gives a signed file to the controller id, and returns its verdict. It takes up a transfer that was cut off.
func Push(ctx context.Context, broker mqtt.Broker, id string, file []byte) (update.Result, error) {
	part := update.Part{ID: update.FileID(file), Size: len(file)}
	results := make(chan update.Result, 64)
	client, err := mqtt.Connect(ctx, broker, id, []string{update.ResultTopic}, func(m message.Message) {
		var result update.Result
		if json.Unmarshal(m.Payload, &result) == nil && result.ID == part.ID && !m.Retained && len(results) < cap(results) {
			results <- result
		}
	})
	if err != nil {
		return update.Result{}, err
	}
	defer client.Close()
	furthest := 0
	deadline := time.Now().Add(patience)
	for time.Now().Before(deadline) {
		part.Data = file[part.Offset:min(part.Offset+partBytes, len(file))]
		if err := client.Publish(ctx, message.Message{Topic: update.PartTopic, Payload: part.Encode()}); err != nil {
			return update.Result{}, err
		}
		result, err := await(ctx, results, part.Offset)
		if err == nil && result.Outcome == update.Receiving && result.Received == len(file) && part.Offset < len(file) {
			// The verdict comes unasked. Asking at once would have it sent twice, and the next push could take the copy for its own.
			result, err = await(ctx, results, len(file))
		}
		if err != nil || result.Outcome != update.Receiving {
			return result, err
		}
		part.Offset = min(max(result.Received, 0), len(file))
		if part.Offset > furthest {
			furthest, deadline = part.Offset, time.Now().Add(patience)
			if furthest == len(file) {
				deadline = time.Now().Add(trialPatience)
			}
		}
	}
	if furthest == 0 {
		return update.Result{}, fmt.Errorf("%w as %s within %v: check the id, and that edgeruled runs on this broker", mqtt.ErrNoController, id, patience)
	}
	return update.Result{}, fmt.Errorf("%s fell silent after %d of %d bytes: see its status, and push again", id, furthest, len(file))
}

// await returns the first result that is news to a sender at offset, or after a while one that asks for offset again.
func await(ctx context.Context, results <-chan update.Result, offset int) (update.Result, error) {
	for resend := time.After(resendAfter); ; {
		select {
		case result := <-results:
			if result.Outcome != update.Receiving || result.Received != offset {
				return result, nil
			}
		case <-resend:
			return update.Result{Outcome: update.Receiving, Received: offset}, nil
		case <-ctx.Done():
			return update.Result{}, ctx.Err()
		}
	}
}
