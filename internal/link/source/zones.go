package source

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// biddingZone is an area with one day-ahead price.
type biddingZone struct {
	// name is as Energy-Charts spells it, and code is its Energy Identification Code.
	name, code string
	// city names its time zone, if that is not Central Europe's.
	city string
}

var biddingZones = []biddingZone{
	{"AL", "10YAL-KESH-----5", ""},
	{"AT", "10YAT-APG------L", ""},
	{"BE", "10YBE----------2", ""},
	{"BG", "10YCA-BULGARIA-R", "Sofia"},
	{"CH", "10YCH-SWISSGRIDZ", ""},
	{"CZ", "10YCZ-CEPS-----N", ""},
	{"DE-AT-LU", "10Y1001A1001A63L", ""},
	{"DE-LU", "10Y1001A1001A82H", ""},
	{"DK1", "10YDK-1--------W", ""},
	{"DK2", "10YDK-2--------M", ""},
	{"EE", "10Y1001A1001A39I", "Tallinn"},
	{"ES", "10YES-REE------0", ""},
	{"FI", "10YFI-1--------U", "Helsinki"},
	{"FR", "10YFR-RTE------C", ""},
	{"GR", "10YGR-HTSO-----Y", "Athens"},
	{"HR", "10YHR-HEP------M", ""},
	{"HU", "10YHU-MAVIR----U", ""},
	{"IE-SEM", "10Y1001A1001A59C", "Dublin"},
	{"IT-Calabria", "10Y1001C--00096J", ""},
	{"IT-Centre-North", "10Y1001A1001A70O", ""},
	{"IT-Centre-South", "10Y1001A1001A71M", ""},
	{"IT-North", "10Y1001A1001A73I", ""},
	{"IT-Sardinia", "10Y1001A1001A74G", ""},
	{"IT-Sicily", "10Y1001A1001A75E", ""},
	{"IT-South", "10Y1001A1001A788", ""},
	{"LT", "10YLT-1001A0008Q", "Vilnius"},
	{"LV", "10YLV-1001A00074", "Riga"},
	{"ME", "10YCS-CG-TSO---S", ""},
	{"MK", "10YMK-MEPSO----8", ""},
	{"NL", "10YNL----------L", ""},
	{"NO1", "10YNO-1--------2", ""},
	{"NO2", "10YNO-2--------T", ""},
	{"NO3", "10YNO-3--------J", ""},
	{"NO4", "10YNO-4--------9", ""},
	{"NO5", "10Y1001A1001A48H", ""},
	{"PL", "10YPL-AREA-----S", ""},
	{"PT", "10YPT-REN------W", "Lisbon"},
	{"RO", "10YRO-TEL------P", "Bucharest"},
	{"RS", "10YCS-SERBIATSOV", ""},
	{"SE1", "10Y1001A1001A44P", ""},
	{"SE2", "10Y1001A1001A45N", ""},
	{"SE3", "10Y1001A1001A46L", ""},
	{"SE4", "10Y1001A1001A47J", ""},
	{"SI", "10YSI-ELES-----O", ""}, //nolint:misspell // the grid operator's name
	{"SK", "10YSK-SEPS-----K", ""},
}

var identificationCode = regexp.MustCompile(`^\d\dY[0-9A-Z-]{13}$`)

// findZone takes a zone's name in any letter case and with any dashes, or any area's code.
func findZone(text string) (biddingZone, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	plain := strings.NewReplacer("-", "", "_", "", " ", "", "–", "")
	var names []string
	for _, zone := range biddingZones {
		if strings.EqualFold(plain.Replace(zone.name), plain.Replace(text)) || zone.code == text {
			return zone, nil
		}
		names = append(names, zone.name)
	}
	switch {
	case text == "":
		return biddingZone{}, spec.Invalid("zone", "is missing: name the bidding zone, such as DE-LU or BE")
	case identificationCode.MatchString(text):
		return biddingZone{name: text, code: text}, nil
	}
	return biddingZone{}, spec.Invalid("zone", "is %.20q, which is not a bidding zone; they are %s", text, strings.Join(names, ", "))
}

func (z biddingZone) timeZone() *time.Location {
	return spec.KnownZone("Europe/" + cmp.Or(z.city, "Brussels"))
}
