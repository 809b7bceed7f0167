package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestPricesOfPortals(t *testing.T) {
	const entsoe = "14.01.2024 00:00 - 14.01.2024 01:00"
	for _, c := range []struct{ text, zone, column, want string }{
		{"HourUTC;HourDK;PriceArea;SpotPriceDKK;SpotPriceEUR\n2024-03-01 21:00;2024-03-01 22:00;DK1;409,48;54,9", "", "", "Europe/Copenhagen SpotPriceEUR EUR/MWh day-ahead 13:00"},
		{"TimeUTC,DayAheadPriceDKK\n2024-03-01 21:00,409", "", "", "Europe/Copenhagen DayAheadPriceDKK DKK/MWh day-ahead 13:00"},
		{"TimeUTC,DayAheadPriceDKK\n2024-03-01 21:00,409", "UTC", "", "UTC DayAheadPriceDKK DKK/MWh day-ahead 12:00 22:00"},
		{"MTU (UTC),Day-ahead Price [Currency/MWh],Currency\n" + entsoe + ",5,PLN", "", "2", "Europe/Brussels 2 PLN/MWh day-ahead 13:00"},
		{"MTU (EET/EEST),Day-ahead Price (EUR/MWh),Intraday Price (EUR/MWh)\n" + entsoe + ",5,6", "", "", "Europe/Helsinki Day-ahead Price (EUR/MWh) EUR/MWh day-ahead 14:00"},
		{"Datum von;Polen [€/MWh]\n14.01.2024 01:00;5,5", "", "", "Europe/Berlin Polen [€/MWh] EUR/MWh day-ahead 13:00"},
		{"Elspot Prices in NOK/MWh;;;\n;Hours;SYS;Oslo\n14-01-2024;00 - 01;5;6", "", "Oslo", "Europe/Oslo Oslo NOK/MWh day-ahead 13:00"},
		{"Delivery Start (CET);SE3 Price (SEK)\n14.01.2024 01:00:00;5", "", "", "Europe/Berlin SE3 Price (SEK) SEK/MWh day-ahead 13:00"},
		{"REGION,SETTLEMENTDATE,TOTALDEMAND,RRP\nSA1,2024/06/30 23:35:00,58,6", "", "", "Australia/Brisbane RRP AUD/MWh live"},
		{"Delivery Date,Delivery Hour,Delivery Interval,Settlement Point Price\n01/15/2025,1,1,20", "", "", "America/Chicago Settlement Point Price USD/MWh live"},
		{"Delivery Date,Hour Ending,Settlement Point Price\n01/15/2025,01:00,20", "", "", "America/Chicago Settlement Point Price USD/MWh day-ahead 13:30"},
		{"datetime_beginning_utc,pnode_id,total_lmp_da,congestion_price_da\n1/2/2024 8:00:00 PM,1,5,6", "", "", "America/New_York total_lmp_da USD/MWh day-ahead 13:30"},
		{"value_exc_vat,value_inc_vat,valid_from\n5,6,2024-01-02T00:00:00Z", "", "", "Europe/London value_inc_vat p/kWh day-ahead 16:00 23:00"},
		{"2024-01-02T00:00:00Z,00:00,C,London,9.2", "", "", "Europe/London 5 p/kWh day-ahead 16:00 23:00"},
		{"MTU (CET),Day-ahead Price [Currency/MWh]\n" + entsoe + ",5.5 RON", "", "", "Europe/Berlin Day-ahead Price [Currency/MWh] RON/MWh day-ahead 13:00"},
		{"Start date;End date;Austria [€/MWh] Original resolutions\nJan 1, 2024 1:00 AM;Jan 1, 2024 2:00 AM;5.5", "", "3", "Europe/Berlin 3 EUR/MWh day-ahead 13:00"},
		{"Delivery Start (CET);AT;BE\n;Price (EUR);Price (EUR)\n14.01.2024 01:00:00;5;6", "", "BE", "Europe/Berlin BE EUR/MWh day-ahead 13:00"},
		{"Period from,Agile Import price (p/kWh),Agile Export price (p/kWh)\n14/01/2024 01:00,5,6", "Europe/London", "", "Europe/London Agile Import price (p/kWh) p/kWh day-ahead 16:00 23:00"},
		// From no known portal, only what is written counts.
		{"2024-01-02T00:00:00Z,00:00,C,Paris,9.2", "", "", "UTC 5 afterwards"},
		{"MTU (Local),Day-ahead Price [EUR/MWh]\n" + entsoe + ",5", "", "", "Day-ahead Price [EUR/MWh] EUR/MWh day-ahead 12:00 22:00"},
		{"time,load_mwh,price_usd_per_mwh\n2024-01-02 01:00,5,6", "", "", "price_usd_per_mwh USD/MWh afterwards"},
		{"timestamp,load,Tarif (ct / kWh)\n1710414000,5,6", "", "", "UTC Tarif (ct / kWh) ct/kWh afterwards"},
		{"Time,Price Eur Mwh\n2024-01-02,5", "", "", "Price Eur Mwh EUR/MWh afterwards"},
		{"time,price,unit\n2024-01-02,5,øre/kWh", "", "", "price øre/kWh afterwards"},
		{"time,price,fee\nlocal,EUR/MWh,ct/kWh\n2024-01-02,5,6", "", "", "price EUR/MWh afterwards"},
		{"time,price (EUR)\n2024-01-02,5", "", "", "price (EUR) afterwards"},
	} {
		files, err := parse(c.text, spec.Data{Timezone: c.zone})
		must(t, err)
		zone := files.AdoptZone()
		p, err := files.Price(c.column)
		got := strings.Join(strings.Fields(fmt.Sprintln(zone, p.Column, p.Unit, p.Known, p.PublishedAt, p.PublishedUntil, p.DayZone)), " ")
		if err != nil || got != c.want {
			t.Errorf("%.40q:\ngot  %s (%v)\nwant %s", c.text, got, err, c.want)
		}
	}
}

func TestPriceIsNotGuessed(t *testing.T) {
	for want, texts := range map[string][]string{
		`--column, one of "import_price", "export_price"`: {"time,load,import_price,export_price\n2024-01-02,1,2,3"},
		`--column, one of "a", "b"`:                       {"time,a,b\n2024-01-02,1,2"},
		"no column of numbers":                            {"time,price\n2024-01-02,n/e"},
		"in DKK/MWh; leave one file out":                  {"In EUR/MWh\ntime,price,x\n2024-01-02,1,2", "In DKK/MWh\ntime,price,x\n2024-01-03,7,2"},
	} {
		files, err := Open(save(t, texts...), inUTC)
		must(t, err)
		_, err = files.Price("")
		wantError(t, err, want)
	}
}
