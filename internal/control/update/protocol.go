package update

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
	// ModelTopic takes a whole signed file, and PartTopic a piece of one.
	ModelTopic  = "update/model"
	PartTopic   = "update/part"
	ResultTopic = "update/result"
	// StatusKey is the key of both the alarm and the Detail in a controller's status.
	StatusKey = "update"
)

// Outcome says how an update stands.
type Outcome string

// The outcomes. All but Receiving end a transfer, and RolledBack can follow Installed.
const (
	Receiving  Outcome = "receiving"
	Installed  Outcome = "installed"
	Unchanged  Outcome = "unchanged"
	Refused    Outcome = "refused"
	RolledBack Outcome = "rolled-back"
)

// Result is the payload of ResultTopic.
type Result struct {
	// ID is the signed file's, as FileID gives it.
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Model is the one that runs now.
	Model string    `json:"model"`
	Time  time.Time `json:"time"`
	// Received is how many bytes the controller has while it is Receiving.
	Received int `json:"received,omitempty"`
}

// Detail is what a controller's status says about updates.
type Detail struct {
	// TrustedKeys are fingerprints.
	TrustedKeys []string `json:"trusted_keys"`
	// Configured is the model that the controller was started with, and Previous the one that a rollback leads to.
	Configured string `json:"configured"`
	Previous   string `json:"previous,omitempty"`
	// OnTrial says that the controller still rolls back by itself.
	OnTrial bool    `json:"on_trial"`
	Last    *Result `json:"last,omitempty"`
}

const idLength = 16

// FileID names a signed file by its content, so that a transfer can be taken up again.
func FileID(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:idLength/2])
}

// Part is the payload of PartTopic: Data lies at Offset in the file ID, which has Size bytes.
type Part struct {
	ID           string
	Offset, Size int
	Data         []byte
}

// Encode returns a line with the id, the offset and the size, and then the data.
func (p Part) Encode() []byte {
	return append(fmt.Appendf(nil, "%s %d %d\n", p.ID, p.Offset, p.Size), p.Data...)
}

func parsePart(payload []byte) (p Part, err error) {
	line, data, found := bytes.Cut(payload, []byte("\n"))
	if found && len(line) < 4*idLength {
		_, err = fmt.Sscanf(string(line), "%s %d %d", &p.ID, &p.Offset, &p.Size)
	}
	p.Data = data
	if err != nil || len(p.ID) != idLength || p.Offset < 0 || p.Offset > p.Size || len(data) > p.Size-p.Offset {
		return Part{}, errors.New("the payload is not a part of a signed file")
	}
	return p, nil
}
