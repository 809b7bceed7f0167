package control

import (
	"encoding/json"
	"errors"
	"testing"
)

func FuzzRequestID(f *testing.F) {
	f.Add([]byte(`{"context": {"id": 1}, "id": "\u0041"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		id := findID(payload)
		if reply := errorReply(id, errors.New("refused")); !json.Valid(reply.Payload) {
			t.Errorf("the reply to the id %q is %q", id, reply.Payload)
		}
	})
}
