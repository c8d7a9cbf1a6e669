package random

import (
	"maps"
	"slices"
	"text/template"
	"time"
)

// clockFunctions are those of Sprig's that read the clock. The date functions do for an argument that is no time.
func clockFunctions(now func() time.Time) template.FuncMap {
	timeOf := func(date any) time.Time {
		switch date := date.(type) {
		case time.Time:
			return date
		case *time.Time:
			return *date
		case int64:
			return time.Unix(date, 0)
		case int:
			return time.Unix(int64(date), 0)
		case int32:
			return time.Unix(int64(date), 0)
		}
		return now()
	}
	inZone := func(layout string, date any, zone string) string {
		return library()["dateInZone"].(func(string, any, string) string)(layout, timeOf(date), zone)
	}
	return template.FuncMap{
		functionNow:      now,
		"date":           func(layout string, date any) string { return inZone(layout, date, "Local") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "Local") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"ago":            func(date any) string { return now().Sub(timeOf(date)).Round(time.Second).String() },
		"durationRound": func(duration any) string {
			if since, isTime := duration.(time.Time); isTime {
				duration = int64(now().Sub(since))
			}
			return library()["durationRound"].(func(any) string)(duration)
		},
	}
}

// otherTime differs from a time in every part that a template could print.
func otherTime(t time.Time) time.Time {
	const shift = 400*24*time.Hour + time.Hour + time.Minute + 1111111111*time.Nanosecond
	return t.Add(shift).In(time.FixedZone("other", 0))
}

// orderedFunctions replace those of Sprig's that follow the order of a Go map. Any order is a right result, so none is recorded.
var orderedFunctions = template.FuncMap{
	"keys": func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	},
	"values": func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	},
}
