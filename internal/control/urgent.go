package control

import (
	"slices"
	"strings"
	"sync"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// No limit, reserve or override is longer than urgentBytes.
	urgentBytes = 1024
	// urgentPerTopic messages of each topic can wait. A further one takes the place of the oldest, which it would have replaced anyway.
	urgentPerTopic = 32
	// Awards add up, and may come one block a message, so they have room for this many times urgentBytes.
	urgentAwards = 2048
)

// urgentLane holds the messages that bound what the controller may do. They pass the other input, and a flood cannot push them out.
type urgentLane struct {
	// waiting has an entry while messages may have one.
	waiting chan struct{}
	topics  []string

	mutex    sync.Mutex
	messages []message.Message
	counts   map[string]int
}

func newUrgentLane() *urgentLane {
	return &urgentLane{waiting: make(chan struct{}, 1), counts: map[string]int{}}
}

// admit opens the lane to the limits and the commands among the topics that have handlers. Call it before any message comes.
func (l *urgentLane) admit(handlers map[string]func(message.Message) error) {
	for topic := range handlers {
		if strings.HasPrefix(topic, "limit/") || strings.HasPrefix(topic, "set/") || topic == message.Availability {
			l.topics = append(l.topics, topic)
		}
	}
}

func (l *urgentLane) takes(m message.Message) bool {
	if m.Topic == message.Award {
		return len(m.Payload) <= message.MaxAwardPayload
	}
	return len(m.Payload) <= urgentBytes && slices.Contains(l.topics, m.Topic)
}

// add returns how many messages it dropped.
func (l *urgentLane) add(m message.Message) (dropped uint64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	room := urgentPerTopic
	if m.Topic == message.Award {
		room = urgentAwards
	}
	l.counts[m.Topic] += places(m)
	for l.counts[m.Topic] > room {
		oldest := slices.IndexFunc(l.messages, func(other message.Message) bool { return other.Topic == m.Topic })
		l.counts[m.Topic] -= places(l.messages[oldest])
		l.messages = slices.Delete(l.messages, oldest, oldest+1)
		dropped++
	}
	l.messages = append(l.messages, m)
	select {
	case l.waiting <- struct{}{}:
	default:
	}
	return dropped
}

// places returns how much of its topic's room a message takes.
func places(m message.Message) int { return 1 + max(0, len(m.Payload)-1)/urgentBytes }

func (l *urgentLane) take() []message.Message {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	messages := l.messages
	l.messages = nil
	clear(l.counts)
	return messages
}
