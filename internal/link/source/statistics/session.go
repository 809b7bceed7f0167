package statistics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxReplyBytes = 32 << 20
	replyTimeout  = 2 * time.Minute
)

// session is a signed-in connection to Home Assistant's WebSocket API.
type session struct {
	conn   *websocket.Conn
	lastID int
}

type reply struct {
	ID      int             `json:"id"`
	Type    string          `json:"type"`
	Success bool            `json:"success"`
	Result  json.RawMessage `json:"result"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
}

// dial follows no redirect, so the token goes only to the address that was given.
func dial(ctx context.Context, base *url.URL, token string) (*session, error) {
	address := url.URL{Scheme: strings.Replace(base.Scheme, "http", "ws", 1), Host: base.Host, Path: base.Path}
	conn, response, err := websocket.DefaultDialer.DialContext(ctx, address.JoinPath("api/websocket").String(), nil)
	if err != nil && response != nil {
		return nil, fmt.Errorf("%s answers %s, so it is not Home Assistant's address, which is such as http://homeassistant.local:8123", base.Host, response.Status)
	}
	if err != nil {
		return nil, fmt.Errorf("asking %s: %w", base.Host, err)
	}
	conn.SetReadLimit(maxReplyBytes)
	context.AfterFunc(ctx, func() { conn.Close() })
	s := &session{conn: conn}
	if err := s.signIn(token); err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) signIn(token string) error {
	greeting, err := s.receive()
	if err != nil {
		return err
	}
	if greeting.Type != "auth_required" {
		return errors.New("the address does not answer as Home Assistant does")
	}
	if err := s.conn.WriteJSON(map[string]string{"type": "auth", "access_token": token}); err != nil {
		return err
	}
	answer, err := s.receive()
	if err == nil && answer.Type != "auth_ok" {
		return errors.New("the token is refused: make a long-lived access token on your profile's Security tab in Home Assistant")
	}
	return err
}

func (s *session) receive() (r reply, err error) {
	if err := s.conn.SetReadDeadline(time.Now().Add(replyTimeout)); err != nil {
		return r, err
	}
	if err := s.conn.ReadJSON(&r); err != nil {
		return r, fmt.Errorf("reading from Home Assistant: %w", err)
	}
	return r, nil
}

// call sends a command, and reads its result into result.
func (s *session) call(command string, fields map[string]any, result any) error {
	s.lastID++
	request := map[string]any{"id": s.lastID, "type": command}
	maps.Copy(request, fields)
	if err := s.conn.WriteJSON(request); err != nil {
		return err
	}
	r, err := s.receive()
	switch {
	case err != nil:
		return err
	case r.ID != s.lastID || !r.Success:
		return fmt.Errorf("%s is refused: %s", command, r.Error.Message)
	}
	if err := json.Unmarshal(r.Result, result); err != nil {
		return fmt.Errorf("the answer to %s cannot be read: %w", command, err)
	}
	return nil
}
