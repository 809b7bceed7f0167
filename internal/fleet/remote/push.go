// Package remote manages controllers from a workstation: it sends them series and signed models, and pulls their history.
package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// partBytes holds a whole header, passes every broker, and keeps a slow line free for the controller's input.
	partBytes = signed.MaxHeaderBytes
	// resendAfter is when an unanswered part is sent again.
	resendAfter = 5 * time.Second
	// A push fails after stallTimeout without progress, or after verdictTimeout once the whole file has arrived.
	stallTimeout   = 20 * time.Second
	verdictTimeout = 2 * time.Minute
)

// Push sends a signed file to the controller id, and returns its verdict. It resumes a transfer that was cut off.
func Push(ctx context.Context, broker mqtt.Broker, id string, file []byte) (protocol.UpdateResult, error) {
	fileID := protocol.FileID(file)
	results := make(chan protocol.UpdateResult, 64)
	client, err := mqtt.Connect(ctx, broker, id, []string{protocol.UpdateResultTopic}, func(m message.Message) {
		var result protocol.UpdateResult
		if json.Unmarshal(m.Payload, &result) == nil && result.ID == fileID && !m.Retained && len(results) < cap(results) {
			results <- result
		}
	})
	if err != nil {
		return protocol.UpdateResult{}, err
	}
	defer client.Close()
	part := protocol.UpdatePart{ID: fileID, Size: len(file)}
	furthest := 0
	deadline := time.Now().Add(stallTimeout)
	for time.Now().Before(deadline) {
		part.Data = file[part.Offset:min(part.Offset+partBytes, len(file))]
		if err := client.Publish(ctx, message.Message{Topic: protocol.UpdatePartTopic, Payload: part.Encode()}); err != nil {
			return protocol.UpdateResult{}, err
		}
		result := awaitProgress(ctx, results, part.Offset)
		if result.Outcome == protocol.Receiving && result.Received == len(file) && part.Offset < len(file) {
			// The verdict comes by itself. Asking for it now would cause a duplicate, which the next push could mistake for its own.
			result = awaitProgress(ctx, results, len(file))
		}
		if result.Outcome != protocol.Receiving {
			return result, nil
		}
		if ctx.Err() != nil {
			return protocol.UpdateResult{}, ctx.Err()
		}
		part.Offset = min(max(result.Received, 0), len(file))
		if part.Offset > furthest {
			furthest = part.Offset
			deadline = time.Now().Add(stallTimeout)
			if furthest == len(file) {
				deadline = time.Now().Add(verdictTimeout)
			}
		}
	}
	if furthest == 0 {
		return protocol.UpdateResult{}, fmt.Errorf("%w as %s within %v: check the id, and that edgeruled runs on this broker", mqtt.ErrNoController, id, stallTimeout)
	}
	return protocol.UpdateResult{}, fmt.Errorf("%s stopped answering after %d of %d bytes: see its status, and push again", id, furthest, len(file))
}

// awaitProgress returns a verdict, or a count of bytes other than offset. If neither comes, it asks for offset again.
func awaitProgress(ctx context.Context, results <-chan protocol.UpdateResult, offset int) protocol.UpdateResult {
	result, arrived := awaitMatch(ctx, results, resendAfter, func(r protocol.UpdateResult) bool {
		return r.Outcome != protocol.Receiving || r.Received != offset
	})
	if !arrived {
		return protocol.UpdateResult{Outcome: protocol.Receiving, Received: offset}
	}
	return result
}

// awaitMatch returns the first reply that matches, unless the timeout passes or ctx ends first.
func awaitMatch[T any](ctx context.Context, replies <-chan T, timeout time.Duration, matches func(T) bool) (none T, arrived bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		select {
		case reply := <-replies:
			if matches(reply) {
				return reply, true
			}
		case <-ctx.Done():
			return none, false
		}
	}
}

// Describe puts a result in words.
func Describe(r protocol.UpdateResult) string {
	text := fmt.Sprintf("%s, and runs model %s", r.Outcome, r.Model)
	if r.Reason != "" {
		text += ": " + r.Reason
	}
	return safetext.Line(text)
}
