<PcGts xmlns="/2010-"><Page imageFilename="a.png" imageWidth="64" imageHeight="64"><TextRegion id="word_1">
<TextLine id="a"><Coords points="2,9 60,8 61,30 1,28"/><Baseline points="60,20 2,21"/><TextEquiv index="1"><Unicode>a</Unicode></TextEquiv></TextLine>
<TextLine><Coords><Point x="1" y="2"/></Coords><Baseline points="2,40 50,44"/><Word><TextEquiv><Unicode>b</Unicode></TextEquiv></Word></TextLine>
<TextEquiv/></TextRegion></Page></PcGts>
