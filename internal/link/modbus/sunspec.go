package modbus

import (
	"fmt"
	"slices"
	"time"
)

const (
	endModel  = 0xFFFF
	maxModels = 128
	// rediscoverAfter finds the model of a battery or a meter that started late.
	rediscoverAfter = 10 * time.Minute
)

var (
	// sunspecMarker is "SunS", and stands at one of sunspecBases.
	sunspecMarker = []uint16{0x5375, 0x6E53}
	sunspecBases  = []uint16{40000, 0, 50000}
)

// block is one SunSpec model in a device. Its words include its ID and its length.
type block struct {
	model   int
	address uint16
	words   int
}

// sunspecMap is the models of one unit.
type sunspecMap struct {
	blocks []block
	found  time.Time
}

// discover lists a unit's SunSpec models. A unit without the marker has none.
func discover(l *line, unitID uint8) ([]block, error) {
	for _, base := range sunspecBases {
		marker, err := l.read(location{unitID, holdingTable, base}, 2)
		if err != nil && !isRefusal(err) {
			return nil, err
		}
		if slices.Equal(marker, sunspecMarker) {
			return walkModels(l, unitID, int(base)+2)
		}
	}
	return nil, nil
}

func walkModels(l *line, unitID uint8, address int) ([]block, error) {
	var blocks []block
	for len(blocks) < maxModels && address < 1<<16-1 {
		header, err := l.read(location{unitID, holdingTable, uint16(address)}, 2)
		if isRefusal(err) {
			break // some devices leave the end marker out
		}
		if err != nil {
			return nil, err
		}
		if header[0] == endModel || header[0] == 0 {
			break
		}
		words := 2 + int(header[1])
		blocks = append(blocks, block{model: int(header[0]), address: uint16(address), words: min(words, 1<<16-address)})
		address += words
	}
	return blocks, nil
}

// readModel returns the first of a register's models that the unit has and that is long enough, with its words. Words is nil without one.
func (s *session) readModel(unitID uint8, r *Register) (found block, words []uint16, err error) {
	known := s.maps[unitID]
	if time.Since(known.found) > rediscoverAfter {
		known.blocks, err = discover(s.line, unitID)
		if err != nil {
			return block{}, nil, err
		}
		known.found = time.Now()
		s.maps[unitID] = known
	}
	needed := *r.Address + r.words()
	if r.ScaleFactor != nil {
		needed = max(needed, *r.ScaleFactor+1)
	}
	index := slices.IndexFunc(known.blocks, func(b block) bool { return slices.Contains(r.Models, b.model) && b.words >= needed })
	if index < 0 {
		return block{}, nil, nil
	}
	found = known.blocks[index]
	// One request holds the value, its scale factor, and the ID that shows the model to be still there.
	words, err = s.read(location{unitID, holdingTable, found.address}, min(found.words, maxWords))
	if err == nil && int(words[0]) != found.model {
		err = fmt.Errorf("the SunSpec model %d has moved from address %d", found.model, found.address)
	}
	if err != nil {
		delete(s.maps, unitID)
		return block{}, nil, err
	}
	return found, words, nil
}
