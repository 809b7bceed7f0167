package mqtt

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const retryInterval = 200 * time.Millisecond

// ErrNoController says that the broker works, and no controller answered.
var ErrNoController = errors.New("no controller answered")

// Client talks to one controller, on its topics without their prefix. It serves one goroutine at a time.
type Client struct {
	session  *Session
	plain    Plain
	receipts chan message.Receipt
}

// Connect connects to the broker of the controller id. Receive gets the messages on
// topics, and must not block; it may be nil if there are none.
func Connect(ctx context.Context, broker Broker, id string, topics []string, receive func(message.Message)) (*Client, error) {
	plain, err := NewPlain(id)
	if err != nil {
		return nil, err
	}
	c := &Client{plain: plain, receipts: make(chan message.Receipt, 256)}
	c.session, err = Dial(ctx, broker, plain.Filters(append([]string{message.Synced}, topics...)), func(m message.Message) {
		for _, m := range plain.Inbound(m) {
			var receipt message.Receipt
			if m.Topic != message.Synced {
				receive(m)
			} else if json.Unmarshal(m.Payload, &receipt) == nil && len(c.receipts) < cap(c.receipts) {
				c.receipts <- receipt
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Publish sends m to the controller, and waits until the broker has it.
func (c *Client) Publish(ctx context.Context, m message.Message) error {
	m.Topic = c.plain.Topic(m.Topic)
	return c.session.Publish(ctx, m)
}

// Sync waits until the controller has processed everything published so far, and returns its receipt.
func (c *Client) Sync(ctx context.Context, timeout time.Duration) (message.Receipt, error) {
	return c.sync(ctx, timeout, nil)
}

// Await waits until the controller answers. It keeps asking, since one that is starting or reconnecting misses messages.
func (c *Client) Await(ctx context.Context, timeout time.Duration) (message.Receipt, error) {
	return c.sync(ctx, timeout, time.Tick(retryInterval))
}

func (c *Client) sync(ctx context.Context, timeout time.Duration, again <-chan time.Time) (message.Receipt, error) {
	id := fmt.Sprintf("%q", rand.Text())
	question := message.Message{Topic: message.Sync, Payload: []byte(`{"id":` + id + `}`)}
	if err := c.Publish(ctx, question); err != nil {
		return message.Receipt{}, err
	}
	expired := time.After(timeout)
	for {
		select {
		case receipt := <-c.receipts:
			if string(receipt.ID) == id {
				return receipt, nil
			}
		case <-again:
			if err := c.Publish(ctx, question); err != nil {
				return message.Receipt{}, err
			}
		case <-expired:
			return message.Receipt{}, fmt.Errorf("%w on %s within %v", ErrNoController, c.plain.Topic("#"), timeout)
		case <-c.session.alive.Done():
			return message.Receipt{}, context.Cause(c.session.alive)
		case <-ctx.Done():
			return message.Receipt{}, ctx.Err()
		}
	}
}

// Close ends the connection.
func (c *Client) Close() { c.session.Close() }
