// Package past gives a file's history as if a controller had logged it.
package past

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// Log is a drift.Log, as of Now.
type Log struct {
	History *series.History
	// Records are oldest first.
	Records []protocol.Record
	Now     time.Time
	// Change, if set, alters each value.
	Change func(name string, p series.Point) series.Point
}

// Fill gives the values that had become known by Now.
func (l Log) Fill(history *series.History, sources []series.Source, from, to int64) error {
	for _, source := range sources {
		for _, p := range l.History.AsOf(l.Now).Points(source.Name, from, to) {
			if l.Change != nil {
				p = l.Change(source.Name, p)
			}
			history.Series(source.Name).Put(p)
		}
	}
	return nil
}

// Back visits the records before Now.
func (l Log) Back(_ int, visit func(protocol.Record) bool) error {
	for _, record := range slices.Backward(l.Records) {
		if record.Time.Before(l.Now) && !visit(record) {
			break
		}
	}
	return nil
}
