package protocol

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

// The topics of an update. docs/updates.md describes them.
const (
	// UpdateModelTopic takes a whole signed file, and UpdatePartTopic a piece of one.
	UpdateModelTopic  = "update/model"
	UpdatePartTopic   = "update/part"
	UpdateResultTopic = "update/result"
)

// UpdateKey is the key of the update's alarm and of its UpdateDetail in a status.
const UpdateKey = "update"

// UpdateOutcome is the state of an update.
type UpdateOutcome string

// The outcomes. All but Receiving end a transfer, and RolledBack can follow Installed.
const (
	Receiving  UpdateOutcome = "receiving"
	Installed  UpdateOutcome = "installed"
	Unchanged  UpdateOutcome = "unchanged"
	Refused    UpdateOutcome = "refused"
	RolledBack UpdateOutcome = "rolled-back"
)

// UpdateResult is the payload of UpdateResultTopic.
type UpdateResult struct {
	// ID is the FileID of the signed file.
	ID      string        `json:"id"`
	Outcome UpdateOutcome `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	// Model is the id of the model that runs now.
	Model string    `json:"model"`
	Time  time.Time `json:"time"`
	// Received is how many bytes have arrived while the outcome is Receiving.
	Received int `json:"received,omitempty"`
}

// Accepted reports whether the controller runs the model that was pushed.
func (r UpdateResult) Accepted() bool { return r.Outcome == Installed || r.Outcome == Unchanged }

// UpdateDetail is what a controller's status says about updates.
type UpdateDetail struct {
	// TrustedKeys are fingerprints.
	TrustedKeys []string `json:"trusted_keys"`
	// Configured is the model that the controller was started with.
	Configured string `json:"configured"`
	// Previous is the model that a rollback would restore.
	Previous string `json:"previous,omitempty"`
	// OnTrial is true while the controller still rolls back by itself.
	OnTrial bool          `json:"on_trial"`
	Last    *UpdateResult `json:"last,omitempty"`
}

const fileIDLength = 16

// FileID names a signed file by its content, so that a transfer can be resumed.
func FileID(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:fileIDLength/2])
}

// UpdatePart is the payload of UpdatePartTopic: Data starts at Offset in the file ID, which has Size bytes.
type UpdatePart struct {
	ID           string
	Offset, Size int
	Data         []byte
}

// Encode returns a line with the id, the offset and the size, and then the data.
func (p UpdatePart) Encode() []byte {
	return append(fmt.Appendf(nil, "%s %d %d\n", p.ID, p.Offset, p.Size), p.Data...)
}

var errNotAPart = errors.New("the payload is not a part of a signed file")

// ParseUpdatePart is the inverse of Encode.
func ParseUpdatePart(payload []byte) (UpdatePart, error) {
	line, data, found := bytes.Cut(payload, []byte("\n"))
	if !found || len(line) >= 4*fileIDLength {
		return UpdatePart{}, errNotAPart
	}
	p := UpdatePart{Data: data}
	_, err := fmt.Sscanf(string(line), "%s %d %d", &p.ID, &p.Offset, &p.Size)
	fits := p.Offset >= 0 && p.Offset <= p.Size && len(data) <= p.Size-p.Offset
	if err != nil || len(p.ID) != fileIDLength || !fits {
		return UpdatePart{}, errNotAPart
	}
	return p, nil
}
