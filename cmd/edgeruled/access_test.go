package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

// guarded starts mosquitto with the sample access list, and returns how each user signs in.
func guarded(t *testing.T, users ...string) func(user string) mqtt.Broker {
	if _, err := exec.LookPath("mosquitto_passwd"); err != nil {
		t.Skip("mosquitto is not installed")
	}
	dir := t.TempDir()
	passwords, password := filepath.Join(dir, "passwords"), filepath.Join(dir, "password")
	must(t, os.WriteFile(passwords, []byte(strings.Join(users, ":secret\n")+":secret\n"), 0o600))
	must(t, os.WriteFile(password, []byte("secret\n"), 0o600))
	must(t, exec.Command("mosquitto_passwd", "-U", passwords).Run())
	list, err := filepath.Abs(firmware + "mosquitto.acl")
	must(t, err)
	broker := testbroker.Mosquitto(t, "allow_anonymous false", "password_file "+passwords, "acl_file "+list)
	return func(user string) mqtt.Broker {
		return mqtt.Broker{URL: broker.URL(), Username: user, PasswordFile: password}
	}
}

func TestTheAccessListGivesEachItsOwnTopics(t *testing.T) {
	t.Parallel()
	as := guarded(t, "site1", "site2", "site1-gateway", "prices", "operator", "homeassistant")
	d, _ := prepared(t, head, gridSpec)
	d.Config.Broker = daemon.Broker(as("site1"))
	operator, gateway := connect(t, as("operator"), "#"), connect(t, as("site1-gateway"), "#")
	neighbour := connect(t, as("site2"), "#")
	start(t, d)
	operator.status("site1", "online")
	prices := connect(t, as("prices"))
	prices.send("edgerule/site1/in/price", asJSON(t, slots("value", 10, 200)))
	gateway.send("edgerule/site1/in/soc", "20")
	gateway.await("edgerule/site1/setpoint", `"power_w":-5000`)
	operator.await("edgerule/site1/plan", "slots")

	for _, other := range []*peer{gateway, neighbour, prices, connect(t, as("homeassistant"))} {
		for _, topic := range []string{"setpoint", "set/override", "award", "update/model"} {
			other.send("edgerule/site1/"+topic, "not allowed")
		}
	}
	neighbour.send("edgerule/site1/in/soc", "not allowed")
	operator.send("edgerule/site1/setpoint", "not allowed")
	operator.sync("site1")
	operator.mutex.Lock()
	defer operator.mutex.Unlock()
	for _, messages := range operator.heard {
		for _, m := range messages {
			if strings.Contains(string(m.Payload), "not allowed") {
				t.Errorf("the broker passed on %s to %s", m.Payload, m.Topic)
			}
		}
	}
	if len(neighbour.all("edgerule/site1/status")) > 0 {
		t.Error("one site hears another")
	}
}

func TestTheAccessListLetsEveryInputThrough(t *testing.T) {
	t.Parallel()
	as := guarded(t, "site1", "site1-gateway", "site1-trader", "operator", "home", "homeassistant")
	d, _ := prepared(t, head, gridSpec)
	c, err := control.New(control.Options{Model: d.Model, StateDir: t.TempDir(), Publisher: discard{}})
	must(t, err)
	defer c.Close()
	stopServices, err := daemon.StartServices(t.Context(), c, update.Options{StateDir: t.TempDir()})
	must(t, err)
	stopServices()
	site := connect(t, as("site1"), "#")
	senders := []*peer{connect(t, as("operator")), connect(t, as("site1-gateway")), connect(t, as("site1-trader"))}
	for _, filter := range c.Topics() {
		topic := "edgerule/site1/" + strings.ReplaceAll(filter, "+", "any")
		for _, sender := range senders {
			sender.send(topic, "1")
		}
		site.await(topic, "1")
	}
	trader := connect(t, as("site1-trader"), "#")
	site.send("edgerule/site1/offer", "2")
	trader.await("edgerule/site1/offer", "2")

	hub := connect(t, as("homeassistant"), "#")
	d, _ = prepared(t, profile(t, "home-assistant", "mqtt://127.0.0.1:1"), homeSpec)
	d.Config.Broker = daemon.Broker(as("home"))
	start(t, d)
	hub.await(configTopic("sensor.mode"), "")
	hub.send("edgerule/home/ha/soc", "42")
	hub.status("home", `"soc_percent":42`)
}
