package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/control/input"
)

const maxIDBytes = 256

// canonicalID returns an id, which is a JSON string or number, in the one spelling that the log knows it by.
func canonicalID(raw json.RawMessage) (json.RawMessage, error) {
	var text string
	switch {
	case len(raw) > maxIDBytes:
		return nil, fmt.Errorf(`the "id" is longer than the limit of %d bytes`, maxIDBytes)
	case len(raw) > 0 && strings.IndexByte("-0123456789", raw[0]) >= 0:
		return raw, nil
	case json.Unmarshal(raw, &text) != nil || text == "":
		return nil, errors.New(`it needs an "id": a string or a number`)
	}
	return json.Marshal(text)
}

// findID returns the id of a request that may be malformed further on, or nil.
func findID(payload []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(input.Trim(payload)))
	open, _ := decoder.Token()
	if open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" {
			id, _ := canonicalID(value)
			return id
		}
	}
}
