package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
)

const (
	ledgerInterval = 5 * time.Minute
	// The log holds what came since the last save, so saving seldom loses nothing and spares the flash.
	saveInterval = 6 * time.Hour
)

// ledgerFile keeps the ledger in the state directory.
type ledgerFile struct {
	dir    string
	logger *slog.Logger

	mutex sync.Mutex
	// ledger is nil until the file has been read.
	ledger *ledger
	// saved is when the file was written, with the decisions up to savedThrough.
	saved        time.Time
	savedThrough uint64
}

// keepLedger follows the log also while nobody looks, so that no decision is pruned before it is counted.
func (p *Page) keepLedger(ctx context.Context) {
	defer p.ledger.close()
	for ctx.Err() == nil {
		at, err := p.snapshot()
		if err == nil && at.nameplate() != nil {
			// A log that cannot be read has an alarm of its own.
			_ = p.ledger.update(ctx, p.log, at, func(*ledger) error { return nil })
		}
		select {
		case <-time.After(ledgerInterval):
		case <-ctx.Done():
		}
	}
}

// update brings the ledger up to date, and then lets read look at it.
func (f *ledgerFile) update(ctx context.Context, log statedir.Live, at snapshot, read func(*ledger) error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	err := f.load()
	for more := true; more && err == nil && ctx.Err() == nil; {
		more, err = f.ledger.readOn(log, at)
	}
	if err != nil {
		return fmt.Errorf("the past cannot be read: %w", err)
	}
	if time.Since(f.saved) > saveInterval {
		f.save()
	}
	return read(f.ledger)
}

func (f *ledgerFile) load() error {
	if f.ledger != nil {
		return nil
	}
	loaded := &ledger{}
	err := statedir.ReadSavings(f.dir, loaded)
	if errors.Is(err, statedir.ErrSetAside) {
		f.logger.Warn("the savings are counted again from the log", "cause", err)
	} else if err != nil {
		return err
	}
	f.ledger = loaded
	f.savedThrough = loaded.Through
	return nil
}

func (f *ledgerFile) save() {
	if f.ledger == nil || f.ledger.Through == f.savedThrough {
		return
	}
	f.saved = time.Now()
	if err := statedir.WriteSavings(f.dir, f.ledger); err != nil {
		f.logger.Warn("the savings cannot be saved", "cause", err)
		return
	}
	f.savedThrough = f.ledger.Through
}

func (f *ledgerFile) close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.save()
}
