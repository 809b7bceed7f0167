package statedir

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"

	bolt "go.etcd.io/bbolt"
)

const (
	// salvageBatchBytes are copied in one transaction, which bounds the memory.
	salvageBatchBytes = 256 << 10
	// lostCommits is more than damage can hide of the count of commits, which must not fall behind a reader's cursor.
	lostCommits = 1 << 20
)

// salvage copies each value that matches its checksum from a damaged database to an
// empty one. It knows a value by its content, so it needs no page but the value's own.
func salvage(from *os.File, to *bolt.DB) error {
	s := &salvager{db: to, names: map[uint32]string{}}
	if err := walkAll(from, func(_ *pageFile, e entry) { s.learnName(e) }); err != nil {
		return err
	}
	if err := walkAll(from, s.add); err != nil {
		return err
	}
	s.flush()
	if s.err != nil {
		return s.err
	}
	return to.Update(func(tx *bolt.Tx) error {
		return cmp.Or(
			tx.Bucket(decisionsBucket).SetSequence(s.lastID),
			tx.Bucket(seriesBucket).SetSequence(s.lastOrder+lostCommits),
			tx.Bucket(stateBucket).Put(repairedKey, seal(idKey(s.lastID))),
		)
	})
}

func walkAll(file *os.File, visit func(*pageFile, entry)) error {
	pages, err := newPageFile(file)
	if err != nil {
		return err
	}
	pages.walk(func(e entry) { visit(pages, e) })
	pages.walkOrphans(func(e entry) { visit(pages, e) })
	return nil
}

type salvager struct {
	db *bolt.DB
	// names holds the series' names by their tag.
	names map[uint32]string

	waiting      []func(*bolt.Tx) error
	waitingBytes int
	err          error

	lastID, lastOrder uint64
}

// learnName takes any text that may be a series' name. A wrong one matches no point.
func (s *salvager) learnName(e entry) {
	name, listed := strings.CutPrefix(string(e.key), nameKeyPrefix)
	if listed || e.isBucket {
		s.names[nameTag(name)] = name
	}
}

func (s *salvager) add(pages *pageFile, e entry) {
	if e.isBucket {
		return
	}
	id, isRecord := recordID(e.value)
	switch {
	case isRecord:
		s.lastID = max(s.lastID, id)
		s.waiting = append(s.waiting, func(tx *bolt.Tx) error { return salvageRecord(tx, id, e.value) })
	case isStateKey(e.key):
		// Without a free list, an orphan may be any of the earlier states.
		if _, err := unseal(e.value); err != nil || e.orphaned && pages.free == nil {
			return
		}
		s.waiting = append(s.waiting, func(tx *bolt.Tx) error { return tx.Bucket(stateBucket).Put(e.key, e.value) })
	default:
		name := s.seriesOf(pages, e)
		point, err := decodeRevision(name, e.key, e.value)
		if name == "" || err != nil {
			return
		}
		s.lastOrder = max(s.lastOrder, point.order)
		s.waiting = append(s.waiting, func(tx *bolt.Tx) error { return salvagePoint(tx, point) })
	}
	s.waitingBytes += len(e.key) + len(e.value)
	if s.waitingBytes > salvageBatchBytes {
		s.flush()
	}
}

// seriesOf returns the name of the series that e may be a point of, or "".
func (s *salvager) seriesOf(pages *pageFile, e entry) string {
	tagged, ok := s.names[tagOf(e.key, e.value)]
	if ok {
		return tagged
	}
	// A point of version 1 has no tag, so only its place tells.
	bucket := e.bucket
	if bucket == "" && len(pages.holes) == 1 && pages.free != nil {
		for hole := range pages.holes {
			bucket = hole
		}
	}
	name, ok := strings.CutPrefix(bucket, seriesPath)
	if !ok {
		return ""
	}
	return name
}

func (s *salvager) flush() {
	if s.err == nil {
		s.err = s.db.Update(func(tx *bolt.Tx) error {
			defer releasePages(tx)
			for _, put := range s.waiting {
				if err := put(tx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	s.waiting = nil
	s.waitingBytes = 0
}

// salvageRecord keeps the longer of two copies, since a decision is written again with its outcome.
func salvageRecord(tx *bolt.Tx, id uint64, sealed []byte) error {
	if len(tx.Bucket(decisionsBucket).Get(idKey(id))) >= len(sealed) {
		return nil
	}
	var request struct {
		ID json.RawMessage `json:"id"`
	}
	if err := decodeJSON(sealed, &request); err != nil {
		return err
	}
	return putRecord(tx, id, request.ID, sealed)
}

// salvagePoint keeps the later of two copies.
func salvagePoint(tx *bolt.Tx, point revision) error {
	bucket, err := bucketOfSeries(tx, point.name)
	if err != nil {
		return err
	}
	key, sealed := point.encode()
	held, err := decodeRevision(point.name, key, bucket.Get(key))
	if err == nil && held.order >= point.order {
		return nil
	}
	return bucket.Put(key, sealed)
}
