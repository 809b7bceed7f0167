package train

import (
	"encoding/json"
	"fmt"
)

// ExtendedSummary is an evaluation's summary with one more key after its own.
type ExtendedSummary struct {
	Summary any
	Key     string
	Value   any
}

// MarshalJSON implements json.Marshaler.
func (s ExtendedSummary) MarshalJSON() ([]byte, error) {
	own, err := json.Marshal(s.Summary)
	if err != nil {
		return nil, err
	}
	added, err := json.Marshal(s.Value)
	return fmt.Appendf(own[:len(own)-1], ",%q:%s}", s.Key, added), err
}
