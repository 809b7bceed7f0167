package history

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A page is asked for so many times, with askAgainAfter between.
	asks          = 4
	askAgainAfter = 5 * time.Second
	// saveInterval bounds what a kill can lose of a long pull.
	saveInterval = 15 * time.Second
)

// Outcome is what a pull has fetched.
type Outcome struct {
	History *historyfile.History
	// Values and Requests came in this pull. Skipped requests were too large to.
	Values, Requests, Skipped int
}

// Into brings the file at path up to date with the controller id, and keeps what that has
// since pruned. If it fails on the way, the file holds what has come, and the next call goes on from there.
func Into(ctx context.Context, broker mqtt.Broker, id, path string) (o Outcome, err error) {
	o.History, err = open(path)
	if err != nil {
		return o, err
	}
	h := o.History
	if h.Controller != "" && h.Controller != id {
		return o, fmt.Errorf("%s is the history of %s: give %s a file of its own", path, h.Controller, id)
	}
	h.Controller = id
	pages := make(chan page, 2*asks)
	client, err := mqtt.Connect(ctx, broker, id, []string{PageTopic}, func(m message.Message) {
		var p page
		if json.Unmarshal(m.Payload, &p) == nil && len(pages) < cap(pages) {
			pages <- p
		}
	})
	if err != nil {
		return o, err
	}
	defer client.Close()
	var began time.Time
	for fetched, saved := 0, time.Now(); ; fetched++ {
		fresh := !midway(h.Cursor)
		p, err := ask(ctx, client, pages, h.Cursor)
		if err == nil {
			err = p.addTo(h)
		}
		if err != nil && fetched == 0 {
			return o, fmt.Errorf("%s: %w", id, err)
		} else if err != nil {
			return o, errors.Join(fmt.Errorf("%s: %w; pull again to go on from here", id, err), save(h, path))
		}
		o.count(p)
		if fresh {
			began = p.Time
		}
		// A pass that an earlier pull began ends at the log as it was then, so another follows.
		done := p.Done && !began.IsZero()
		if done {
			h.AsOf = began
		}
		if done || time.Since(saved) > saveInterval {
			if err := save(h, path); err != nil || done {
				return o, err
			}
			saved = time.Now()
		}
	}
}

// save keeps the file private, since a home's load shows when people are away.
func save(h *historyfile.History, path string) error {
	var text bytes.Buffer
	if err := h.Write(&text); err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, text.Bytes())
}

func midway(cursorText string) bool {
	var cursor statedir.Cursor
	return json.Unmarshal([]byte(cursorText), &cursor) == nil && cursor.Pass != nil
}

func (o *Outcome) count(p page) {
	for _, values := range p.Series {
		o.Values += len(values)
	}
	o.Requests = o.Requests + len(p.Requests)
	o.Skipped = o.Skipped + p.Skipped
}

func open(path string) (*historyfile.History, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return historyfile.New(), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && (info.Size() == 0 || !info.Mode().IsRegular()) {
		return historyfile.New(), nil
	}
	return historyfile.Read(path, bufio.NewReader(file))
}

func ask(ctx context.Context, client *mqtt.Client, pages <-chan page, cursor string) (page, error) {
	id := rand.Text()
	payload, _ := json.Marshal(request{id, cursor}) // they are strings
	for range asks {
		if err := client.Publish(ctx, message.Message{Topic: RequestTopic, Payload: payload}); err != nil {
			return page{}, err
		}
		for again := time.After(askAgainAfter); again != nil; {
			select {
			case p := <-pages:
				if p.ID == id && p.Error != "" {
					return p, fmt.Errorf("the controller cannot read its log: %.200q", p.Error)
				} else if p.ID == id {
					return p, nil
				}
			case <-again:
				again = nil
			case <-ctx.Done():
				return page{}, ctx.Err()
			}
		}
	}
	return page{}, fmt.Errorf("%w within %v: check the id, and that edgeruled runs on this broker", mqtt.ErrNoController, asks*askAgainAfter)
}
