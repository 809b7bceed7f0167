package statedir

import (
	"encoding/binary"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// maxScanned keys are looked at in one call, so that no reader keeps pages from being reused for long.
	maxScanned = 20_000
	// pointBytes is about what a point takes as text.
	pointBytes = 40
)

// Cursor says how much of a log a reader has. The zero value has nothing.
type Cursor struct {
	// Since is the state of the log that the reader has all of.
	Since Mark `json:"since,omitzero"`
	// Pass is nil unless the reader is part of the way to a later state.
	Pass *Pass `json:"pass,omitempty"`
}

// Mark is a state of a log: its count of commits with values, and its last decision, which also tells it from other logs.
type Mark struct {
	Commits  uint64 `json:"commits"`
	Decision uint64 `json:"decision"`
}

// Pass goes through the requests, and then through the series by name and start.
type Pass struct {
	Goal     Mark   `json:"goal"`
	Decision uint64 `json:"decision"`
	Series   string `json:"series"`
	Start    int64  `json:"start"`
}

// Changes is a part of what a log has gained.
type Changes struct {
	// Points are the values as last received, by series. Answers are the decisions on requests.
	Points  map[string][]series.Point
	Answers []protocol.Record
	// Next has no Pass if there is no more.
	Next Cursor
}

// Changes returns about so many bytes of what is new or revised after cursor. It starts over if the cursor is another log's.
func (l Live) Changes(cursor Cursor, bytes int) (changes Changes, err error) {
	err = l.view(func(tx *bolt.Tx) error {
		now := Mark{Commits: tx.Bucket(seriesBucket).Sequence()}
		last, _ := tx.Bucket(decisionsBucket).Cursor().Last()
		if last != nil {
			now.Decision = binary.BigEndian.Uint64(last)
		}
		reached := func(m Mark) bool {
			return m.Commits <= now.Commits && (m.Decision == 0 || tx.Bucket(decisionsBucket).Get(idKey(m.Decision)) != nil)
		}
		if cursor.Pass != nil && !reached(cursor.Pass.Goal) {
			cursor = Cursor{}
		}
		if cursor.Pass == nil {
			if cursor.Since.Decision == 0 || !reached(cursor.Since) {
				cursor.Since = Mark{}
			}
			cursor.Pass = &Pass{Goal: now, Decision: cursor.Since.Decision, Start: math.MinInt64}
		}
		r := changeReader{tx: tx, since: cursor.Since, Pass: *cursor.Pass, bytes: bytes, Changes: Changes{Points: map[string][]series.Point{}}}
		done, err := r.readAnswers()
		if done && err == nil {
			done, err = r.readSeries()
		}
		changes, changes.Next = r.Changes, (Cursor{cursor.Since, &r.Pass})
		if done {
			changes.Next = Cursor{Since: r.Goal}
		}
		return err
	})
	return changes, err
}

type changeReader struct {
	Changes
	Pass
	tx             *bolt.Tx
	since          Mark
	bytes, scanned int
}

func (r *changeReader) full() bool { return r.bytes <= 0 || r.scanned >= maxScanned }

func (r *changeReader) readAnswers() (done bool, err error) {
	first, _ := r.tx.Bucket(requestsBucket).Cursor().First()
	if first == nil {
		return true, nil
	}
	cursor := r.tx.Bucket(decisionsBucket).Cursor()
	for key, sealed := cursor.Seek(idKey(r.Decision + 1)); key != nil && r.Decision < r.Goal.Decision; key, sealed = cursor.Next() {
		if r.full() || len(r.Answers) > 0 && len(sealed) > r.bytes {
			return false, nil
		}
		record, err := decodeRecord(sealed)
		if err != nil {
			return false, err
		}
		r.Decision = record.ID
		r.bytes -= len(sealed)
		if record.Answer != nil {
			r.Answers = append(r.Answers, record)
		}
	}
	return true, nil
}

func (r *changeReader) readSeries() (done bool, err error) {
	names := r.tx.Bucket(seriesBucket).Cursor()
	for name, _ := names.Seek([]byte(r.Series)); name != nil; name, _ = names.Next() {
		if string(name) != r.Series {
			r.Series, r.Start = string(name), math.MinInt64
		}
		if done, err := r.readPoints(); !done || err != nil {
			return false, err
		}
	}
	return true, nil
}

// readPoints finds the spans that commits have written to since the mark, and reads what those hold now.
func (r *changeReader) readPoints() (done bool, err error) {
	var written series.Series
	cursor := r.tx.Bucket(seriesBucket).Bucket([]byte(r.Series)).Cursor()
	key, sealed := cursor.Seek(startKey(r.Start))
	for ; key != nil; key, sealed = cursor.Next() {
		revision, err := decodeRevision(r.Series, key, sealed)
		if err != nil {
			return false, err
		}
		another := revision.Start != r.Start // the revisions of one start stay together
		r.Start = revision.Start
		if another && r.full() {
			break
		}
		r.scanned++
		if revision.order > r.since.Commits {
			if len(written.Between(revision.Start, revision.End)) == 0 {
				r.bytes -= pointBytes
			}
			written.Put(revision.Point)
		}
	}
	spans := written.Points()
	if len(spans) == 0 {
		return key == nil, nil
	}
	latest, err := latestPoints(r.tx, r.Series, spans[0].Start, spans[len(spans)-1].End)
	for _, p := range latest {
		if len(written.Between(p.Start, p.End)) > 0 {
			r.Points[r.Series] = append(r.Points[r.Series], p)
		}
	}
	r.bytes -= len(r.Series) + pointBytes
	return key == nil, err
}
