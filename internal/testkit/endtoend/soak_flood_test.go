//go:build linux && soak

package endtoend

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

const heartbeat = 5 * time.Second

// pour publishes total messages evenly over duration, in bursts as many devices at once do.
// It returns what waits until the broker has read them all.
func pour(t *testing.T, broker *testbroker.Broker, total int, duration time.Duration, next func() message.Message) (drain func()) {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", broker.Port))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	connect := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	connect.ProtocolName = "MQTT"
	connect.ProtocolVersion = 4
	connect.CleanSession = true
	connect.ClientIdentifier = "flood"
	must(t, connect.Write(conn))
	out, began := bufio.NewWriterSize(conn, 64<<10), time.Now()
	for i := range total {
		if wait := time.Until(began.Add(duration * time.Duration(i) / time.Duration(total))); wait > 0 {
			must(t, out.Flush())
			time.Sleep(wait + 10*time.Millisecond)
		}
		m, publish := next(), packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
		publish.TopicName, publish.Payload = "edgerule/"+id+"/"+m.Topic, m.Payload
		must(t, publish.Write(out))
	}
	must(t, packets.NewControlPacket(packets.Pingreq).Write(out))
	must(t, out.Flush())
	return func() {
		for range 2 { // the answers to the connection and to the ping
			_, err := packets.ReadPacket(conn)
			must(t, err)
		}
	}
}

// flood sends perSecond messages, and returns the daemon's counts for them. It fails on a heartbeat that is later than jitter.
func flood(t *testing.T, perSecond int, duration, jitter time.Duration, next func() message.Message) (counts protocol.Counts, d *daemon) {
	broker := testbroker.Mosquitto(t, "max_queued_messages 0") // the broker must drop nothing itself
	d = newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), broker.URL(), nil)
	sender := newPeer(t, broker.URL())
	setpoints := newPeer(t, broker.URL(), message.Setpoint)
	statuses := newPeer(t, broker.URL(), message.Status)
	d.start()
	sender.await()
	sender.send(append(pricesAroundNow(), simulate.Reading(message.Soc, 50))...)
	// A refusal brings a status, which holds the counts.
	countsAfter := func(marker string) protocol.Counts {
		must(t, sender.Publish(t.Context(), text(message.Input+marker, "0")))
		return decode[protocol.Status](t, statuses.nextStatusWith(message.Input+marker)).Counts
	}
	before, began, total := countsAfter("before"), time.Now(), perSecond*int(duration/time.Second)
	drain := pour(t, broker, total, duration, next)
	ended := time.Now()
	drain() // or the next marker could overtake the flood
	var longest time.Duration
	for last := began; last.Before(ended); {
		if _, at := setpoints.nextSetpoint(); at.After(began) {
			longest, last = max(longest, at.Sub(last)), at
		}
	}
	after := countsAfter("after")
	counts = protocol.Counts{Received: after.Received - before.Received - 1, Dropped: after.Dropped - before.Dropped, Decisions: after.Decisions - before.Decisions}
	t.Logf("%d messages in %v: %d read, %d dropped, %d decisions; at most %v between setpoints",
		total, ended.Sub(began).Round(time.Millisecond), counts.Received, counts.Dropped, counts.Decisions, longest.Round(time.Millisecond))
	if longest > heartbeat+jitter || counts.Received+counts.Dropped != uint64(total) || ended.Sub(began) > duration+4*jitter {
		t.Error("a heartbeat was late, a message went uncounted, or the flood was slower than it should be")
	}
	return counts, d
}

func TestSoakFlood(t *testing.T) {
	// Small noise calls for few decisions, which leaves the heartbeat to do its work.
	random := rand.New(rand.NewPCG(1, 2))
	topics := []string{message.Soc, message.BatteryPower, message.GridPower, message.Input + "price"}
	counts, d := flood(t, 5000, sized(time.Minute, 7*time.Second), 250*time.Millisecond, func() message.Message {
		return simulate.Reading(topics[random.IntN(len(topics))], 50+random.Float64()/100)
	})
	d.wantSmall()
	if counts.Dropped > 0 {
		t.Error("some were dropped")
	}
}

// This is 100 MiB a second of the largest lists.
func TestSoakFloodPastTheLimits(t *testing.T) {
	entry := []byte(`{"start":"` + time.Now().UTC().Format(time.RFC3339) + `","value":1},`)
	list := append([]byte("["), bytes.Repeat(entry, message.MaxPayload/len(entry)-1)...)
	list[len(list)-1] = ']'
	counts, d := flood(t, 100, sized(4*time.Second, time.Second), time.Second, func() message.Message {
		return message.Message{Topic: message.Input + "price", Payload: list}
	})
	d.wantWithin(standaloneMemoryLimit) // the peak is near 25 MB, and depends on when the collector runs
	if counts.Dropped == 0 {
		t.Error("none was dropped, so the limits were not reached")
	}
}

func TestSoakFloodOfRequests(t *testing.T) {
	broker := testbroker.Mosquitto(t, "max_queued_messages 0")
	p := newPeer(t, broker.URL(), message.Decision)
	d, request := startRestaurant(t, broker)
	p.await()
	duration, sent := sized(5*time.Second, time.Second), 0
	total := 5000 * int(duration/time.Second)
	pour(t, broker, total, duration, func() message.Message { sent++; return request(sent) })
	answered, decided := map[int]bool{}, 0
	for len(answered) < total {
		reply := decode[struct {
			ID    int
			Error string
		}](t, p.next(message.Decision).Payload)
		answered[reply.ID] = true
		if reply.Error == "" {
			decided++
		}
	}
	t.Logf("each of %d requests got a reply, and %d of them a decision", total, decided)
	d.wantSmall()
	if len(simulate.Log(t, d.stateDir)) != decided {
		t.Error("the log holds another number")
	}
}
