package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/edgerule/edgerule/internal/series"
)

// The buckets. Integers are big-endian, so that keys sort by them, and each value
// ends with a CRC-32, since bbolt checks only its own first two pages.
var (
	// decisionsBucket maps a decision's id to its Record as JSON.
	decisionsBucket = []byte("decisions")
	// requestsBucket maps a request's id to its decision's.
	requestsBucket = []byte("requests")
	// seriesBucket has a bucket for each series, which maps a start and a version to an end, an order and a value.
	seriesBucket = []byte("series")
	// stateBucket holds the controller's state under stateKey.
	stateBucket = []byte("state")
	stateKey    = []byte("controller")
	// settingsKey holds a copy of the settings file.
	settingsKey = []byte("settings")
)

func seal(value []byte) []byte {
	return binary.BigEndian.AppendUint32(value[:len(value):len(value)], crc32.ChecksumIEEE(value))
}

func unseal(sealed []byte) ([]byte, error) {
	n := len(sealed) - crc32.Size
	if n < 0 || crc32.ChecksumIEEE(sealed[:n]) != binary.BigEndian.Uint32(sealed[n:]) {
		return nil, fmt.Errorf("%w: a value does not match its checksum", ErrDamaged)
	}
	return sealed[:n], nil
}

func idKey(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

// startKey flips the sign bit, so that times before 1970 sort first.
func startKey(start int64) []byte { return idKey(uint64(start) ^ 1<<63) }

func startOf(key []byte) int64 { return int64(binary.BigEndian.Uint64(key) ^ 1<<63) }

func decodeRecord(sealed []byte) (record Record, err error) {
	text, err := unseal(sealed)
	if err != nil {
		return record, err
	}
	return record, json.Unmarshal(text, &record)
}

// revision is a point as one commit wrote it.
type revision struct {
	series.Point
	name string
	// version is the lowest decision id that saw the point, and order counts the commits.
	version, order uint64
}

func (r revision) encode() (key, value []byte) {
	value = binary.BigEndian.AppendUint64(idKey(uint64(r.End)), r.order)
	return binary.BigEndian.AppendUint64(startKey(r.Start), r.version), seal(binary.BigEndian.AppendUint64(value, math.Float64bits(r.Value)))
}

func decodeRevision(name string, key, sealed []byte) (revision, error) {
	value, err := unseal(sealed)
	if err != nil {
		return revision{}, err
	}
	if len(key) != 16 || len(value) != 24 {
		return revision{}, fmt.Errorf("%w: a point of %s has the wrong size", ErrDamaged, name)
	}
	word := binary.BigEndian.Uint64
	point := series.Point{Start: startOf(key), End: int64(word(value)), Value: math.Float64frombits(word(value[16:]))}
	return revision{Point: point, name: name, version: word(key[8:]), order: word(value[8:])}, nil
}
