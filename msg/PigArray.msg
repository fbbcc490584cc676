# From segmenter. A passage's pigs come best first.
ReportHeader report
Pig[] pigs
