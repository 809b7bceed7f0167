package transport_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/trainer"
	"github.com/edgerule/edgerule/transport"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A controller in shadow mode connects to a broker, where any MQTT client can read its status.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	broker, err := testbroker.StartEmbedded(filepath.Join(dir, "broker"), 0) // stands in for the site's own
	check(err)
	defer broker.Stop()
	m, err := trainer.Train(ctx, "../runtime/controller/testdata/battery.toml", nil, trainer.Options{})
	check(err)

	link, err := transport.NewLink(transport.Broker{URL: broker.URL()}, "site1", nil)
	check(err)
	c, err := controller.New(controller.Options{Model: m, StateDir: filepath.Join(dir, "state"), Publisher: link, Shadow: true})
	check(err)
	stopped := make(chan error)
	go func() { stopped <- link.Serve(ctx, c) }()

	var status struct {
		State  string
		Shadow bool
	}
	check(json.Unmarshal(receive(broker.URL(), "edgerule/site1/status"), &status))
	fmt.Printf("%+v\n", status)
	stop()
	check(<-stopped)
	// Output: {State:online Shadow:true}
}

// receive returns the first payload on a topic.
func receive(url, topic string) []byte {
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(url))
	connection := client.Connect()
	connection.Wait()
	check(connection.Error())
	defer client.Disconnect(0)
	payloads := make(chan []byte, 16)
	client.Subscribe(topic, 0, func(_ mqtt.Client, m mqtt.Message) { payloads <- m.Payload() })
	return <-payloads
}
