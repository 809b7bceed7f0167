package statedir

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// The buckets. Integers are big-endian, so that keys sort by them, and each value
// ends with a CRC-32, since bbolt checks only its own first two pages.
var (
	// decisionsBucket maps a decision's id to its storedRecord as JSON.
	decisionsBucket = []byte("decisions")
	// requestsBucket maps a request's id to its decision's.
	requestsBucket = []byte("requests")
	// seriesBucket has a bucket for each series, which maps a start and a version to an end, an order and a value.
	seriesBucket = []byte("series")
	// stateBucket holds the keys below.
	stateBucket = []byte("state")

	buckets = [][]byte{decisionsBucket, requestsBucket, seriesBucket, stateBucket}
)

var (
	// stateKey holds the controller's state.
	stateKey = []byte("controller")
	// settingsKey holds a copy of the settings file.
	settingsKey = []byte("settings")
	// repairedKey holds the id of the last decision before the latest repair.
	repairedKey = []byte("repaired")
)

const (
	// nameKeyPrefix and a series' name is a key with an empty value. It keeps the name if the page of buckets is lost.
	nameKeyPrefix = "series:"
	// seriesPath and a series' name is the path of its bucket.
	seriesPath = "series/"

	pointKeyBytes   = 16
	pointValueBytes = 24
)

func isStateKey(key []byte) bool {
	return bytes.Equal(key, stateKey) || bytes.Equal(key, settingsKey) || bytes.Equal(key, repairedKey) || bytes.HasPrefix(key, []byte(nameKeyPrefix))
}

var errValue = fmt.Errorf("%w: a value does not match its checksum", ErrDamaged)

func seal(value []byte) []byte {
	return binary.BigEndian.AppendUint32(value[:len(value):len(value)], crc32.ChecksumIEEE(value))
}

func unseal(sealed []byte) ([]byte, error) {
	n := len(sealed) - crc32.Size
	if n < 0 || crc32.ChecksumIEEE(sealed[:n]) != binary.BigEndian.Uint32(sealed[n:]) {
		return nil, errValue
	}
	return sealed[:n], nil
}

func idKey(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

// startKey flips the sign bit, so that times before 1970 sort first.
func startKey(start int64) []byte { return idKey(uint64(start) ^ 1<<63) }

func startOf(key []byte) int64 { return int64(binary.BigEndian.Uint64(key) ^ 1<<63) }

// storedRecord is a decision as the database holds it.
type storedRecord struct {
	protocol.Record
	// RunS is the Batch's RunTime in seconds. Version 1 has none, which counts as 0.
	RunS int64 `json:"run_s,omitempty"`
}

func decodeJSON(sealed []byte, target any) error {
	text, err := unseal(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}

func decodeRecord(sealed []byte) (record protocol.Record, err error) {
	err = decodeJSON(sealed, &record)
	return record, err
}

// recordID returns the id with which a sound record starts, much faster than decodeRecord.
func recordID(sealed []byte) (uint64, bool) {
	rest, isRecord := bytes.CutPrefix(sealed, []byte(`{"decision_id":`))
	if _, err := unseal(sealed); !isRecord || err != nil {
		return 0, false
	}
	digits, _, _ := bytes.Cut(rest, []byte(","))
	id, err := strconv.ParseUint(string(digits), 10, 64)
	return id, err == nil
}

// revision is a point as one commit wrote it.
type revision struct {
	series.Point
	name string
	// version is the lowest decision id that saw the point, and order counts the commits.
	version, order uint64
}

// A point's checksum covers its key too, and is XORed with its series' tag. So a
// point tells which series it belongs to when the pages above it are lost.
func nameTag(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

func pointChecksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

// tagOf returns the tag of a sound point.
func tagOf(key, sealed []byte) uint32 {
	if len(sealed) != pointValueBytes+crc32.Size {
		return 0
	}
	return pointChecksum(key, sealed[:pointValueBytes]) ^ binary.BigEndian.Uint32(sealed[pointValueBytes:])
}

func (r revision) encode() (key, sealed []byte) {
	key = binary.BigEndian.AppendUint64(startKey(r.Start), r.version)
	value := binary.BigEndian.AppendUint64(idKey(uint64(r.End)), r.order)
	value = binary.BigEndian.AppendUint64(value, math.Float64bits(r.Value))
	return key, binary.BigEndian.AppendUint32(value, pointChecksum(key, value)^nameTag(r.name))
}

func decodeRevision(name string, key, sealed []byte) (revision, error) {
	if len(key) != pointKeyBytes || len(sealed) != pointValueBytes+crc32.Size {
		return revision{}, errValue
	}
	if tagOf(key, sealed) != nameTag(name) {
		// Version 1 sealed a point like any other value.
		if _, err := unseal(sealed); err != nil {
			return revision{}, err
		}
	}
	word := binary.BigEndian.Uint64
	point := series.Point{Start: startOf(key), End: int64(word(sealed)), Value: math.Float64frombits(word(sealed[16:]))}
	return revision{Point: point, name: name, version: word(key[8:]), order: word(sealed[8:])}, nil
}
