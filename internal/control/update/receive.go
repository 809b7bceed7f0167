package update

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

// maxSignedAhead is how far a signer's clock may be ahead. An order from a wrong year would shut out all later ones.
const maxSignedAhead = 24 * time.Hour

// transfer is a signed file that is arriving, or whole and being examined.
type transfer struct {
	id     string
	header signed.Header
	size   int
	file   []byte
	// stale says that no part has come since the last chores.
	stale bool
}

func (t *transfer) whole() bool { return len(t.file) == t.size }

func (u *Updater) receiveModel(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil // a retained one is being cleared
	}
	return u.receive(protocol.UpdatePart{ID: protocol.FileID(m.Payload), Size: len(m.Payload), Data: m.Payload}, m.Retained)
}

func (u *Updater) receivePart(m message.Message) error {
	part, err := protocol.ParseUpdatePart(m.Payload)
	if err != nil {
		return err
	}
	return u.receive(part, m.Retained)
}

// receive answers each part with how much has arrived, and so the sender knows where to go on.
func (u *Updater) receive(p protocol.UpdatePart, retained bool) error {
	t := u.transfer
	known := t != nil && t.id == p.ID && t.size == p.Size
	switch {
	case retained:
		return errors.New("a retained update is not obeyed: publish it without the retain flag")
	case known:
	case p.Offset > 0 && p.ID == u.last.ID: // the sender has missed the result
		u.publish(u.last)
		return nil
	case p.Offset > 0:
		u.publish(u.result(p.ID, protocol.Receiving, ""))
		return nil
	default:
		header, err := u.admit(p)
		if err != nil {
			u.report(u.result(p.ID, protocol.Refused, err.Error()))
			return err
		}
		makeRoom(header.Bytes)
		t = &transfer{id: p.ID, header: header, size: p.Size}
		u.transfer = t
	}
	if p.Offset == len(t.file) && !t.whole() {
		t.file = append(t.file, p.Data...)
		t.stale = false
		if t.whole() {
			u.arrivals <- t // it has room, since admit lets no other in meanwhile
		}
	}
	progress := u.result(p.ID, protocol.Receiving, "")
	progress.Received = len(t.file)
	u.publish(progress)
	return nil
}

// admit checks a file's first part, so that no memory goes to what a trusted key has not signed.
func (u *Updater) admit(first protocol.UpdatePart) (signed.Header, error) {
	header, err := u.Keys.Verify(first.Data)
	if err != nil {
		return header, err
	}
	if err := header.CheckSize(first.Size); err != nil {
		return header, err
	}
	_, clockInDoubt := u.controller.Status().Alarms["clock"]
	// Hearing again what is in force does no harm.
	inForce := header.Model == u.controller.Model().ID() || header.Rollback && first.ID == u.ledger.Last.ID
	signedAt := header.SignedAt.Format(time.RFC3339)
	switch {
	case len(header.Sites) > 0 && !slices.Contains(header.Sites, u.ID):
		return header, fmt.Errorf("the file is signed for other sites than %s", u.ID)
	case !header.SignedAt.After(u.ledger.Newest) && !inForce:
		return header, fmt.Errorf("the file is a replay: it was signed at %s, and the controller takes only what is signed after %s; to go back to this model, sign it again",
			signedAt, u.ledger.Newest.UTC().Format(time.RFC3339))
	case !clockInDoubt && header.SignedAt.Sub(u.controller.Now()) > maxSignedAhead:
		return header, fmt.Errorf("the file is dated %s, more than a day ahead of the controller: one of the two clocks is wrong", signedAt)
	case u.transfer != nil && u.transfer.whole():
		return header, errors.New("the controller is trying another update: push again in a moment")
	}
	return header, nil
}

func (u *Updater) dropStaleTransfer() {
	t := u.transfer
	switch {
	case t == nil || t.whole():
	case t.stale:
		u.transfer = nil
	default:
		t.stale = true
	}
}
