<alto xmlns:x="x"><Description><MeasurementUnit>mm10</MeasurementUnit></Description><Layout><Page WIDTH="64" HEIGHT="64">
<TextLine ID="a" BASELINE="2 20 30 24 60 19"><Shape><Polygon POINTS="2 9 60 8 61 30 1 28"/></Shape><String x:a="1" CONTENT="a"/></TextLine>
<TextLine HPOS="1" VPOS="30" WIDTH="50" HEIGHT="12" BASELINE="1,38 51,40"><String CONTENT="b"/><SP/><HYP CONTENT="-"/></TextLine>
</Page></Layout></alto>
