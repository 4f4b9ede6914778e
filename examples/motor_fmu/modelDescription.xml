<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="motor" guid="yoke-example-motor-1"
    description="The winding of a DC motor. Its rotor belongs to whatever it drives."
    numberOfEventIndicators="0">
  <CoSimulation modelIdentifier="motor" canHandleVariableCommunicationStepSize="true"
      canNotUseMemoryManagementFunctions="true" canGetAndSetFMUstate="true" canSerializeFMUstate="true"/>
  <UnitDefinitions>
    <Unit name="V"><BaseUnit kg="1" m="2" s="-3" A="-1"/></Unit>
    <Unit name="rad/s"><BaseUnit s="-1" rad="1"/></Unit>
    <Unit name="N.m"><BaseUnit kg="1" m="2" s="-2"/></Unit>
    <Unit name="A"><BaseUnit A="1"/></Unit>
    <Unit name="Ohm"><BaseUnit kg="1" m="2" s="-3" A="-2"/></Unit>
    <Unit name="H"><BaseUnit kg="1" m="2" s="-2" A="-2"/></Unit>
    <Unit name="N.m/A"><BaseUnit kg="1" m="2" s="-2" A="-1"/></Unit>
  </UnitDefinitions>
  <DefaultExperiment startTime="0" stopTime="1" stepSize="0.001"/>
  <ModelVariables>
    <ScalarVariable name="u" valueReference="0" causality="input" description="Terminal voltage">
      <Real unit="V" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="w" valueReference="1" causality="input" description="Shaft speed">
      <Real unit="rad/s" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="tau" valueReference="2" causality="output" description="Shaft torque">
      <Real unit="N.m"/>
    </ScalarVariable>
    <ScalarVariable name="i" valueReference="3" causality="output" initial="exact"
        description="Current">
      <Real unit="A" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="resistance" valueReference="4" causality="parameter" variability="fixed">
      <Real unit="Ohm" start="1" min="1e-9"/>
    </ScalarVariable>
    <ScalarVariable name="inductance" valueReference="5" causality="parameter" variability="fixed">
      <Real unit="H" start="0.002" min="1e-12"/>
    </ScalarVariable>
    <ScalarVariable name="torque_constant" valueReference="6" causality="parameter"
        variability="fixed" description="At the shaft; also the back-EMF in V per rad/s">
      <Real unit="N.m/A" start="0.5"/>
    </ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs><Unknown index="3" dependencies=""/><Unknown index="4" dependencies=""/></Outputs>
    <InitialUnknowns><Unknown index="3"/></InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
