// Package mqtt carries a controller's messages over MQTT 3.1.1.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	connectTimeout = 5 * time.Second
	// A connection ends when nothing has been received for this long. A controller must notice soon.
	// A command can wait, and receives nothing while it sends a long message over a slow line.
	linkIdleTimeout    = 10 * time.Second
	commandIdleTimeout = time.Minute
	// Paho's ping timeout is disabled, since it drops a slow line when the answer waits behind a long message.
	pingTimeout  = time.Hour
	pingInterval = 4 * time.Second
	// replyTimeout is how long a broker may take to confirm a subscription or a message.
	replyTimeout = 30 * time.Second
	// refusedFilter is a broker's answer to a subscription that it does not allow.
	refusedFilter = 0x80
)

// Session is one connection to a broker, on the broker's own topics. It keeps
// nothing for later: what is not sent when the connection ends is gone.
type Session struct {
	client mqtt.Client
	conn   net.Conn
	// alive ends with the connection, and its cause says why.
	alive context.Context
	lose  context.CancelCauseFunc
}

// Dial connects for one command of edgerule. Receive gets each message that matches filters, and must not block.
func Dial(ctx context.Context, broker Broker, filters []string, receive func(message.Message)) (*Session, error) {
	session, err := dial(ctx, broker, "edgerule-"+rand.Text()[:12], commandIdleTimeout, nil, receive)
	if err != nil {
		return nil, err
	}
	if err := session.subscribe(ctx, filters); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

func dial(ctx context.Context, broker Broker, clientID string, idleTimeout time.Duration, will *message.Message, receive func(message.Message)) (*Session, error) {
	endpoint, err := broker.resolve()
	if err != nil {
		return nil, err
	}
	conn, err := endpoint.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the broker at %s: %w", broker, withPinningAdvice(err))
	}
	alive, lost := context.WithCancelCause(context.Background())
	// The session is clean, since readings and commands that the broker had queued would look fresh.
	options := mqtt.NewClientOptions().AddBroker("tcp://" + endpoint.address.Host).SetProtocolVersion(4).
		SetClientID(clientID).SetUsername(endpoint.username).SetPassword(endpoint.password).
		SetCleanSession(true).SetAutoReconnect(false).SetStore(noStore{}).
		SetConnectTimeout(connectTimeout).SetKeepAlive(idleTimeout).SetPingTimeout(pingTimeout).SetWriteTimeout(replyTimeout).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) {
			return newCappedConn(watchedConn{conn, idleTimeout}), nil
		}).
		SetConnectionLostHandler(func(_ mqtt.Client, cause error) { lost(fmt.Errorf("the connection to %s was lost: %w", broker, cause)) }).
		SetDefaultPublishHandler(func(_ mqtt.Client, m mqtt.Message) {
			receive(message.Message{Topic: m.Topic(), Payload: m.Payload(), Retained: m.Retained()})
		})
	if will != nil {
		options.SetBinaryWill(will.Topic, will.Payload, 1, will.Retained)
	}
	session := &Session{client: mqtt.NewClient(options), conn: conn, alive: alive, lose: lost}
	session.setLinger(0) // the kernel must not deliver old setpoints after a broken connection is closed
	if err := session.wait(ctx, session.client.Connect()); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the broker at %s did not accept the connection: %w", broker, err)
	}
	go ping(conn)
	return session, nil
}

// noStore keeps paho from holding each message until the broker confirms it. No message is ever sent again.
type noStore struct{}

func (noStore) Open()                             {}
func (noStore) Put(string, packets.ControlPacket) {}
func (noStore) Get(string) packets.ControlPacket  { return nil }
func (noStore) All() []string                     { return nil }
func (noStore) Del(string)                        {}
func (noStore) Close()                            {}
func (noStore) Reset()                            {}

func (s *Session) setLinger(seconds int) {
	conn := s.conn
	secure, isTLS := conn.(*tls.Conn)
	if isTLS {
		conn = secure.NetConn()
	}
	tcp, isTCP := conn.(*net.TCPConn)
	if isTCP {
		_ = tcp.SetLinger(seconds) // it fails only on a closed connection
	}
}

var errRefused = errors.New("the broker does not allow a subscription")

// subscribe asks for QoS 0: within a clean session more would only cost acknowledgements.
func (s *Session) subscribe(ctx context.Context, filters []string) error {
	if len(filters) == 0 {
		return nil
	}
	wanted := map[string]byte{}
	for _, filter := range filters {
		wanted[filter] = 0
	}
	token, err := s.submit(func() mqtt.Token { return s.client.SubscribeMultiple(wanted, nil) })
	if err != nil {
		return err
	}
	if err := s.wait(ctx, token); err != nil {
		return err
	}
	for filter, granted := range token.(*mqtt.SubscribeToken).Result() {
		if granted == refusedFilter {
			return fmt.Errorf("%w to %s", errRefused, filter)
		}
	}
	return nil
}

func (s *Session) wait(ctx context.Context, token mqtt.Token) error {
	select {
	case <-token.Done():
		return cmp.Or(token.Error(), context.Cause(s.alive))
	case <-s.alive.Done():
		return context.Cause(s.alive)
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(replyTimeout):
		return errors.New("the broker does not answer")
	}
}

// submit makes a call to paho, and gives up if the connection ends. The call itself would block on a dead connection.
func (s *Session) submit(call func() mqtt.Token) (mqtt.Token, error) {
	taken := make(chan mqtt.Token, 1)
	go func() { taken <- call() }()
	select {
	case token := <-taken:
		return token, nil
	case <-s.alive.Done():
		return nil, context.Cause(s.alive)
	}
}

func (s *Session) start(m message.Message) (mqtt.Token, error) {
	var qos byte = 1
	if m.Perishable {
		qos = 0
	}
	return s.submit(func() mqtt.Token { return s.client.Publish(m.Topic, qos, m.Retained, m.Payload) })
}

// Publish sends m, and waits until the broker has it, or only until it is written if m is perishable.
func (s *Session) Publish(ctx context.Context, m message.Message) error {
	token, err := s.start(m)
	if err != nil {
		return err
	}
	return s.wait(ctx, token)
}

// Lost is closed when the connection breaks.
func (s *Session) Lost() <-chan struct{} { return s.alive.Done() }

// Close ends the connection.
func (s *Session) Close() {
	s.setLinger(-1)
	s.client.Disconnect(uint(time.Second.Milliseconds()))
	s.conn.Close()
}
