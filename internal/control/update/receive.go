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

// maxSignedAhead is how far a signer's clock may be ahead. An order dated in a wrong year would block all later ones.
const maxSignedAhead = 24 * time.Hour

// transfer is a signed file that is arriving, or complete and being checked.
type transfer struct {
	id     string
	header signed.Header
	size   int
	file   []byte
	// stale is true if no part has come since the last dropStaleTransfer.
	stale bool
}

func (t *transfer) complete() bool { return len(t.file) == t.size }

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

// receive answers each part with the number of bytes that have arrived, so that the sender knows where to resume.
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
		raiseMemoryLimit(header.Bytes)
		t = &transfer{id: p.ID, header: header, size: p.Size}
		u.transfer = t
	}
	if p.Offset == len(t.file) && !t.complete() {
		t.file = append(t.file, p.Data...)
		t.stale = false
		if t.complete() {
			u.arrivals <- t // never blocks, since admit refuses other files until this one is done
		}
	}
	progress := u.result(p.ID, protocol.Receiving, "")
	progress.Received = len(t.file)
	u.publish(progress)
	return nil
}

// admit checks a file's first part, so that no memory is spent on a file without a trusted signature.
func (u *Updater) admit(first protocol.UpdatePart) (signed.Header, error) {
	header, err := u.Keys.Verify(first.Data)
	if err != nil {
		return header, err
	}
	if err := header.CheckSize(first.Size); err != nil {
		return header, err
	}
	_, clockUnreliable := u.controller.Status().Alarms["clock"]
	// Repeating the order that is in force is harmless.
	inForce := header.Model == u.controller.Model().ID() || header.Rollback && first.ID == u.ledger.Last.ID
	signedAt := header.SignedAt.Format(time.RFC3339)
	switch {
	case len(header.Sites) > 0 && !slices.Contains(header.Sites, u.ID):
		return header, fmt.Errorf("the file is signed for other sites than %s", u.ID)
	case !header.SignedAt.After(u.ledger.Newest) && !inForce:
		return header, fmt.Errorf("the file is a replay: it was signed at %s, and the controller takes only what is signed after %s; to go back to this model, sign it again",
			signedAt, u.ledger.Newest.UTC().Format(time.RFC3339))
	case !clockUnreliable && header.SignedAt.Sub(u.controller.Now()) > maxSignedAhead:
		return header, fmt.Errorf("the file is dated %s, more than a day ahead of the controller: one of the two clocks is wrong", signedAt)
	case u.transfer != nil && u.transfer.complete():
		return header, errors.New("the controller is trying another update: push again in a moment")
	}
	return header, nil
}

// dropStaleTransfer frees a transfer that has not advanced between two calls.
func (u *Updater) dropStaleTransfer() {
	t := u.transfer
	switch {
	case t == nil || t.complete():
	case t.stale:
		u.transfer = nil
	default:
		t.stale = true
	}
}
