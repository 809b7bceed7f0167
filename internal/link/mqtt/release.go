package mqtt

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/edgerule/edgerule/runtime/message"
)

// Releases are the messages that hand inverters back when a controller stops commanding them.
type Releases interface {
	// Unsent returns the releases that an earlier run could not send. They go out before any command.
	Unsent() []message.Message
	// Current returns the releases for the end of this run. The broker also holds each as a last will.
	Current() []message.Message
	// Begin is called once the broker has confirmed the unsent ones. Commands may follow.
	Begin()
	// End is called once the broker has confirmed the current ones.
	End()
}

type noReleases struct{}

func (noReleases) Unsent() []message.Message  { return nil }
func (noReleases) Current() []message.Message { return nil }
func (noReleases) Begin()                     {}
func (noReleases) End()                       {}

// wills has a connection for each release, since MQTT allows one last will to a connection.
type wills []*Session

// dialWills opens the last-will connections. The main session ends if one is lost, so that no command goes out without them.
func (l *Link) dialWills(ctx context.Context, main *Session) (wills, error) {
	releases := l.device.Releases.Current()
	sessions := make(wills, len(releases))
	var dialing errgroup.Group
	for n, release := range releases {
		dialing.Go(func() error {
			session, err := dial(ctx, l.broker, fmt.Sprintf("%s/%d", l.clientID(), n+1), linkIdleTimeout, &release, func(message.Message) {})
			if err != nil {
				return fmt.Errorf("the last will on %s: %w", release.Topic, err)
			}
			context.AfterFunc(session.alive, func() { main.lose(context.Cause(session.alive)) })
			sessions[n] = session
			return nil
		})
	}
	if err := dialing.Wait(); err != nil {
		sessions.trigger()
		return nil, err
	}
	return sessions, nil
}

// trigger breaks the connections that are still open, so that the broker sends their wills.
func (w wills) trigger() {
	for _, session := range w {
		if session != nil {
			session.conn.Close()
		}
	}
}

// withdraw ends the connections so that the broker drops their wills.
func (w wills) withdraw() {
	for _, session := range w {
		session.Close()
	}
}

// publishAll returns once the broker has confirmed each message.
func (s *Session) publishAll(ctx context.Context, messages []message.Message) error {
	for _, m := range messages {
		if err := s.Publish(ctx, m); err != nil {
			return err
		}
	}
	return nil
}
