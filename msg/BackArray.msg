# From dorsal_features. A passage's backs come best first.
ReportHeader report
Back[] backs
