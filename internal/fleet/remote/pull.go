package remote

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

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A page is requested up to pageAttempts times, with pageTimeout for each.
	pageAttempts = 4
	pageTimeout  = 5 * time.Second
	// saveInterval bounds how much of a long pull is lost if the process is killed.
	saveInterval = 15 * time.Second
)

// Pulled is the result of a pull.
type Pulled struct {
	History *historyfile.History
	// Values and Requests came in this pull. Skipped requests were too large for a message.
	Values, Requests, Skipped int
}

// Pull brings the file at path up to date with the controller id. The file keeps what the controller has
// since pruned. After a failure it holds what has arrived, and the next pull resumes from there.
func Pull(ctx context.Context, broker mqtt.Broker, id, path string) (Pulled, error) {
	h, err := openHistory(path)
	if err != nil {
		return Pulled{}, err
	}
	if h.Controller != "" && h.Controller != id {
		return Pulled{}, fmt.Errorf("%s is the history of %s: give %s a file of its own", path, h.Controller, id)
	}
	h.Controller = id
	pages := make(chan protocol.HistoryPage, 2*pageAttempts)
	client, err := mqtt.Connect(ctx, broker, id, []string{protocol.HistoryPageTopic}, func(m message.Message) {
		var page protocol.HistoryPage
		if json.Unmarshal(m.Payload, &page) == nil && len(pages) < cap(pages) {
			pages <- page
		}
	})
	if err != nil {
		return Pulled{}, err
	}
	defer client.Close()
	pulled := Pulled{History: h}
	err = pulled.fetch(path, func() (protocol.HistoryPage, error) { return requestPage(ctx, client, pages, h.Cursor) })
	return pulled, err
}

// fetch adds pages to the history until it is complete, and saves it at path on the way.
func (p *Pulled) fetch(path string, nextPage func() (protocol.HistoryPage, error)) error {
	h := p.History
	var passStart time.Time
	savedAt := time.Now()
	for fetched := 0; ; fetched++ {
		startsPass := !protocol.IsMidPass(h.Cursor)
		page, err := nextPage()
		if err == nil {
			err = page.AddTo(h)
		}
		if err != nil && fetched == 0 {
			return fmt.Errorf("%s: %w", h.Controller, err)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w; pull again to go on from here", h.Controller, err), saveHistory(h, path))
		}
		p.count(page)
		if startsPass {
			passStart = page.Time
		}
		// A pass that an earlier pull began covers only the log as it was then, so it needs another.
		if page.Done && !passStart.IsZero() {
			h.AsOf = passStart
			return saveHistory(h, path)
		}
		if time.Since(savedAt) > saveInterval {
			if err := saveHistory(h, path); err != nil {
				return err
			}
			savedAt = time.Now()
		}
	}
}

func (p *Pulled) count(page protocol.HistoryPage) {
	for _, values := range page.Series {
		p.Values += len(values)
	}
	p.Requests += len(page.Requests)
	p.Skipped += page.Skipped
}

// saveHistory keeps the file private, since a home's load shows when people are away.
func saveHistory(h *historyfile.History, path string) error {
	var text bytes.Buffer
	if err := h.Write(&text); err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, text.Bytes())
}

func openHistory(path string) (*historyfile.History, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return historyfile.New(), nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && (info.Size() == 0 || !info.Mode().IsRegular()) {
		return historyfile.New(), nil
	}
	return historyfile.Read(path, bufio.NewReader(file))
}

func requestPage(ctx context.Context, client *mqtt.Client, pages <-chan protocol.HistoryPage, cursor string) (protocol.HistoryPage, error) {
	request := protocol.HistoryRequest{ID: rand.Text(), Cursor: cursor}
	payload, _ := json.Marshal(request) // strings cannot fail
	for range pageAttempts {
		if err := client.Publish(ctx, message.Message{Topic: protocol.HistoryRequestTopic, Payload: payload}); err != nil {
			return protocol.HistoryPage{}, err
		}
		page, arrived := awaitMatch(ctx, pages, pageTimeout, func(page protocol.HistoryPage) bool { return page.ID == request.ID })
		switch {
		case page.Error != "":
			return page, fmt.Errorf("the controller cannot read its log: %.200q", page.Error)
		case arrived:
			return page, nil
		case ctx.Err() != nil:
			return page, ctx.Err()
		}
	}
	return protocol.HistoryPage{}, fmt.Errorf("%w within %v: check the id, and that edgeruled runs on this broker", mqtt.ErrNoController, pageAttempts*pageTimeout)
}
